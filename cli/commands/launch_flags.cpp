#include "cli/commands/launch_flags.hpp"

#include <rlrun/errors.hpp>

#include <CLI/CLI.hpp>
#include <boost/json.hpp>
#include <fmt/format.h>

#include "base/text.hpp"
#include "placement/resource_pool.hpp"
#include "runtime/discovery/record.hpp"
#include "runtime/link/hosts.hpp"

namespace rlrun::cli {
namespace {

constexpr std::size_t kLeastStoreBytes = std::size_t{1} << 20U;

template <class Number>
Number number_in(const std::string& text, Number least, Number most) {
  const auto number = parse_number<Number>(text);
  if (number && *number >= least && *number <= most) return *number;
  throw Error(fmt::format("'{}' is not a {}number from {} to {}", text,
                          std::is_integral_v<Number> ? "whole " : "", least, most));
}

Duration seconds_in(const std::string& text, double least) {
  return std::chrono::round<Duration>(std::chrono::duration<double>(number_in(text, least, 1e6)));
}

/// Parses a GPU count: a number, or Slurm's forms such as "h100:4" and "a100:2,h100:2".
std::size_t count_gpus(const std::string& text) {
  std::size_t count = 0;
  for (const std::string& kind : split(text, ',')) {
    count += number_in<std::size_t>(kind.substr(kind.rfind(':') + 1), 0, 4096);
  }
  return count;
}

std::map<std::string, double> read_resources(const std::string& text) {
  Resources resources;
  try {
    resources.custom =
        boost::json::value_to<std::map<std::string, double>>(boost::json::parse(text));
  } catch (const std::exception&) {
    throw Error(
        fmt::format(R"('{}' is not a JSON object of numbers, such as {{"sandbox": 4}})", text));
  }
  if (const auto problem = placement::check_amounts(resources)) throw Error(*problem);
  return resources.custom;
}

class Flags {
 public:
  Flags(CLI::App& app, std::string group) : app_(app), group_(std::move(group)) {}

  /// Adds a command-line option. The parser passes each non-empty value of the option to the
  /// callback `take`.
  CLI::Option* add(const std::string& name, const char* value, const char* help,
                   std::function<void(const std::string&)> take) {
    const auto each = [name, take = std::move(take)](const CLI::results_t& texts) {
      try {
        for (const std::string& text : texts) {
          if (!text.empty()) take(text);
        }
      } catch (const Error& error) {
        throw CLI::ValidationError(name, error.what());
      }
      return true;
    };
    return app_.add_option(name, each, help)->type_name(value)->group(group_)->take_last();
  }

 private:
  CLI::App& app_;
  std::string group_;
};

std::pair<std::string, std::string> label_in(const std::string& text) {
  const std::size_t sign = text.find('=');
  if (sign == 0 || sign == std::string::npos)
    throw Error(fmt::format("'{}' is not KEY=VALUE", text));
  return {text.substr(0, sign), text.substr(sign + 1)};
}

void add_offer_flags(Flags& flags, placement::Overrides& offer) {
  flags.add("--num-cpus", "N", "CPUs to offer (default: the allocation's)",
            [&](const auto& text) { offer.cpus = number_in(text, 0.0, 1e6); });
  flags.add("--num-gpus", "N", "GPUs to offer (default: the allocation's)",
            [&](const auto& text) { offer.gpus = count_gpus(text); });
  flags.add("--resources", "JSON", R"(Other things to offer, such as {"sandbox": 4})",
            [&](const auto& text) { offer.custom = read_resources(text); });
  flags
      .add("--label", "K=V", "A label by which actors can choose this node; may be repeated",
           [&](const std::string& text) {
             const auto [key, value] = label_in(text);
             offer.labels[key] = value;
           })
      ->take_all();
}

void add_node_flags(CLI::App& app, launchers::Launch& launch) {
  const std::string group = "Node flags";
  Flags flags(app, group);
  add_offer_flags(flags, launch.offer);
  flags
      .add("--object-store-memory", "BYTES",
           "The store's size, such as 4G (default: 30% of the allocation's memory)",
           [&](const auto& text) {
             launch.store_bytes =
                 number_in<std::size_t>(text, kLeastStoreBytes, std::size_t{1} << 50U);
           })
      ->transform(CLI::AsSizeValue(false).description(""));
  flags.add("--spill-dir", "FOLDER",
            "A local disk for what the store cannot hold (default: TMPDIR, or /tmp)",
            [&](const auto& text) { launch.spill_folder = text; });
  flags.add("--interface", "NAME", "The network interface for the cluster's traffic",
            [&](const auto& text) { launch.interface = text; });
  flags.add("--container", "IMAGE", "Run this node's processes in Apptainer",
            [&](const auto& text) { launch.container = text; });
  flags
      .add("--container-mount", "PATH", "Another folder that the container needs; may be repeated",
           [&](const auto& text) { launch.container_mounts.emplace_back(text); })
      ->take_all();
  CLI::Option* trusted =
      app.add_flag("--trusted-network", launch.trusted_network,
                   "Also send objects by UCX's TCP, which lets anyone on the network take over")
          ->group(group);
  app.add_flag("--untrusted-network", launch.untrusted_network,
               "Send objects only over TLS, even where there is RDMA")
      ->group(group)
      ->excludes(trusted);
}

void add_cluster_flags(CLI::App& app, launchers::Launch& launch) {
  Flags flags(app, "Node flags");
  flags.add("--node-timeout", "SECONDS",
            "How long a node may be silent; 0 is for ever (default: 10)", [&](const auto& text) {
              launch.node_timeout =
                  parse_number<double>(text) == 0.0 ? Duration::zero() : seconds_in(text, 0.5);
            });
  flags.add("--name", "NAME", "The cluster's name", [&](const auto& text) {
    if (!discovery::is_cluster_name(text)) {
      throw Error("a name has up to 100 letters, digits, '.', '_' and '-'");
    }
    launch.name = text;
  });
  flags.add("--log-dir", "FOLDER", "Also write each actor's output to a file there",
            [&](const auto& text) { launch.log_folder = text; });
}

constexpr const char* kSeveral = "On several nodes";
constexpr const char* kSlurm = "In a Slurm job";

void add_meeting_flags(CLI::App& app, launchers::Launch& launch) {
  Flags(app, kSeveral)
      .add("--join-timeout", "SECONDS", "How long nodes wait for each other (default: 30)",
           [&](const auto& text) {
             launch.import_timeout = launch.join_timeout = seconds_in(text, 0.1);
           });
  Flags(app, kSlurm)
      .add("--srun-option", "OPTION", "One more argument for rlrun's own srun; may be repeated",
           [&](const auto& text) { launch.srun_options.push_back(text); })
      ->take_all();
  Flags(app, kSlurm)
      .add("--label-nodes", "K=V:N", "A label for the job's next N nodes; may be repeated",
           [&](const std::string& text) {
             const std::size_t colon = text.rfind(':');
             if (colon == std::string::npos)
               throw Error(fmt::format("'{}' is not KEY=VALUE:COUNT", text));
             launch.labels_by_rank.insert(launch.labels_by_rank.end(),
                                          number_in<std::size_t>(text.substr(colon + 1), 1, 65536),
                                          label_in(text.substr(0, colon)));
           })
      ->take_all();
}

void add_launcher_flags(CLI::App& app, LaunchRequest& request) {
  launchers::Launch& launch = request.launch;
  CLI::Option* symmetric =
      app.add_flag("--symmetric", request.symmetric,
                   "The same line on every node; PROGRAM runs once, on the head's")
          ->group(kSeveral);
  // Reject an empty value for the flags that specify other hosts. Otherwise the program would
  // silently run on this node alone.
  const auto add = [&](const char* name, const char* value, const char* help, auto& field) {
    return Flags(app, kSeveral)
        .add(name, value, help, [&](const auto& text) { field = text; })
        ->check([](const std::string& text) { return text.empty() ? "it is empty" : ""; });
  };
  const std::vector ways{
      symmetric, add("--hosts", "LIST", "Hosts to reach by ssh, such as a,me@b[1-3]", launch.hosts),
      add("--hostfile", "FILE", "The same, with a host on each line", launch.host_file),
      add("--cloud", "FILE", "Create the VMs that this TOML file describes", launch.cloud_file)};
  for (CLI::Option* one : ways) {
    for (CLI::Option* other : ways) {
      if (one != other) one->excludes(other);
    }
  }
  app.add_flag("--remote-head", request.remote_head,
               "Run the head and PROGRAM on the first host or VM, and not on this host")
      ->group(kSeveral);
  app.add_flag("--dry-run", request.dry_run, "Print what --cloud would make")
      ->group(kSeveral)
      ->needs(ways.back());
  Flags(app, kSeveral)
      .add("--address", "HOST:PORT", "Where the head is to be (not needed under Slurm or SkyPilot)",
           [&](const auto& text) {
             link::parse_host_and_port(text);
             launch.address = text;
           })
      ->needs(symmetric);
}

}  // namespace

void add_join_flags(CLI::App& app, launchers::Launch& launch) {
  add_meeting_flags(app, launch);
  add_node_flags(app, launch);
}

void add_launch_flags(CLI::App& app, LaunchRequest& request) {
  launchers::Launch& launch = request.launch;
  add_launcher_flags(app, request);
  Flags(app, kSeveral)
      .add("--min-nodes", "N", "Start PROGRAM once this many have joined (default: all)",
           [&](const auto& text) { launch.min_nodes = number_in<std::size_t>(text, 1, 65536); });
  add_join_flags(app, launch);
  add_cluster_flags(app, launch);
  if (app.get_parent() == nullptr) {
    app.add_flag("--with-ray", request.with_ray,
                 "Start your Ray on the nodes, and set RAY_ADDRESS for PROGRAM")
        ->group(kSeveral);
  }
  Flags slurm(app, kSlurm);
  slurm.add("--stop-before", "SECONDS",
            "How long before the time limit drivers are told to stop (default: a tenth of it, from "
            "20 to 600)",
            [&](const auto& text) { launch.stop_before = seconds_in(text, 0); });
  slurm.add(
      "--max-requeues", "N", "How often the job may requeue itself (default: 100)",
      [&](const auto& text) { launch.max_requeues = number_in<std::size_t>(text, 0, 65535); });
}

void add_up_flags(CLI::App& app, LaunchRequest& request) {
  add_launch_flags(app, request);
  const char* group = "As a Slurm job";
  CLI::Option* job =
      app.add_flag("--slurm", request.as_job, "Submit a job that is the cluster")->group(group);
  job->excludes("--hosts", "--hostfile", "--cloud");
  Flags(app, group)
      .add("--sbatch-option", "OPTION",
           "One argument for sbatch, such as --nodes=4; may be repeated",
           [&](const auto& text) { request.sbatch_options.push_back(text); })
      ->take_all()
      ->needs(job);
}

bool is_flag_left_empty(const std::string& argument) {
  return argument == "--num-cpus=" || argument == "--num-gpus=" || argument == "--min-nodes=";
}

}  // namespace rlrun::cli
