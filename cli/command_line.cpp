#include "cli/command_line.hpp"

#include <fmt/format.h>

#include <CLI/CLI.hpp>

#include <algorithm>
#include "base/child.hpp"
#include "base/clock.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "cli/doctor.hpp"
#include "cli/down.hpp"
#include "cli/drivers.hpp"
#include "cli/launch_flags.hpp"
#include "cli/list.hpp"
#include "cli/resolve.hpp"
#include "cli/status.hpp"
#include "cli/steer.hpp"
#include "cli/up.hpp"
#include "launchers/local/local.hpp"
#include "launchers/ssh/guest.hpp"

namespace rlrun::cli {
namespace {

constexpr int kUsageError = 2;

constexpr const char* kUsage = R"(An actor runtime for reinforcement learning.

  rlrun [NODE FLAGS] -- PROGRAM ARGS...               a one-node cluster, while PROGRAM runs
  rlrun --symmetric [NODE FLAGS] -- PROGRAM ARGS...   a cluster of all the job's nodes
  rlrun --hosts LIST | --hostfile FILE | --cloud FILE [NODE FLAGS] -- PROGRAM ARGS...
  rlrun COMMAND [--help]
)";

struct HelpWithoutUsage : CLI::Formatter {
  std::string make_usage(const CLI::App* app, std::string name) const override {
    return app->get_parent() == nullptr ? "" : Formatter::make_usage(app, std::move(name));
  }
};

std::string describe_stray(const CLI::App& app, const std::string& argument) {
  std::vector<std::string> known;
  if (!argument.starts_with('-')) {
    if (app.get_parent() != nullptr) {
      return fmt::format("`rlrun {}` takes no argument '{}'", app.get_name(), argument);
    }
    return fmt::format("unknown command '{0}'; to run it as a program, write `rlrun -- {0}`",
                       argument);
  }
  for (const CLI::Option* option : app.get_options()) known.push_back(option->get_name());
  const std::string flag = argument.substr(0, argument.find('='));
  return fmt::format("unknown flag '{}'; did you mean '{}'?", flag, nearest(flag, known));
}

int refuse(const std::string& problem) {
  report(problem);
  return kUsageError;
}

class Commands {
 public:
  explicit Commands(const launchers::CommandLine& line) : line_(line) {
    app_.formatter(std::make_shared<HelpWithoutUsage>())->allow_extras()->require_subcommand(0, 1);
    app_.set_version_flag("--version", "rlrun " RLRUN_VERSION);
    add_launching_commands();
    add_steering_commands();
    add("train", "Train a model by reinforcement learning", {});
    add("group", "Run a SkyPilot job group", {});
    add_hidden_commands();
    add_launch_flags(app_, request_);
    actions_[&app_] = [this] { return run_program(); };
  }

  int run() {
    const std::vector<std::string>& arguments = line_.arguments;
    // All after the first `--` is the program's, whatever it looks like.
    const auto dashes = std::ranges::find(arguments, "--");
    if (dashes != arguments.end()) request_.launch.program.assign(dashes + 1, arguments.end());
    std::vector<std::string> reversed(std::make_reverse_iterator(dashes), arguments.rend());
    std::erase_if(reversed, is_flag_left_empty);
    try {
      app_.parse(reversed);
    } catch (const CLI::Success& success) {
      return app_.exit(success);
    } catch (const CLI::ParseError& error) {
      return refuse(error.what());
    }

    const CLI::App* chosen =
        app_.get_subcommands().empty() ? &app_ : app_.get_subcommands().front();
    const std::string& name = chosen->get_name();
    if (is_driver(name)) {
      return refuse(fmt::format(
          "node flags do not go before `{0}`; write `rlrun FLAGS -- rlrun {0} ...`", name));
    }
    for (const CLI::App* command : {&std::as_const(app_), chosen}) {
      if (const auto stray = command->remaining(); !stray.empty()) {
        return refuse(describe_stray(*command, stray.front()));
      }
    }
    if (chosen != &app_ && name != arguments.front())
      return refuse(fmt::format("flags go after `{}`", name));
    if (chosen != &app_ && dashes != arguments.end())
      return refuse(fmt::format("`rlrun {}` runs no program", name));
    return actions_.at(chosen)();
  }

 private:
  /// Without a `summary` it is not for people.
  CLI::App* add(const char* name, const std::string& summary, std::function<int()> action) {
    CLI::App* command =
        app_.add_subcommand(name, summary)->group(summary.empty() ? "" : "Commands");
    actions_[command] = std::move(action);
    return command;
  }

  CLI::App* with_cluster(CLI::App* command,
                         const char* help = "Default: RLRUN_CLUSTER, else your only cluster") {
    // The doctor's --address is that of the cluster which it starts.
    const char* names = command->get_name() == "doctor" ? "--cluster" : "--cluster,--address";
    command->add_option(names, cluster_, help)->type_name("NAME|JOBID|HOST:PORT");
    return command;
  }

  static std::function<int()> then_zero(Action action) {
    return [action = std::move(action)] {
      action();
      return 0;
    };
  }

  void add_launching_commands() {
    add_up_flags(*add("up", "Start a cluster that stays", [this] { return up(); }), request_);
    add_join_flags(
        *with_cluster(
            add("join", "Add this host, or this Slurm job's nodes, to a cluster",
                [this] { return launchers::join_cluster(request_.launch, cluster_, line_); })),
        request_.launch);
    CLI::App* down =
        with_cluster(add("down", "End a cluster, and delete its VMs",
                         then_zero([this] { take_down(cluster_, request_.launch.cloud_file); })));
    down->add_option("NAME,--name", cluster_, "The same as --cluster")->type_name("");
    down->add_option("--cloud", request_.launch.cloud_file, "Find its VMs by this file alone")
        ->type_name("FILE");
    add_launch_flags(
        *with_cluster(add("doctor", "Check, from every node, what a job will need",
                          [this] { return doctor(); }),
                      "A running one. Default: RLRUN_CLUSTER, else it starts one for the purpose"),
        request_);
  }

  void add_steering_commands() {
    add("list", "Show your clusters", then_zero([this] { print_clusters(as_json_); }))
        ->add_flag("--json", as_json_, "For programs");
    with_cluster(add("status", "Show a running cluster's nodes and actors",
                     then_zero([this] { print_status(cluster_, as_json_); })))
        ->add_flag("--json", as_json_, "For programs");
    CLI::App* resolve =
        with_cluster(add("resolve", "Wait until a service is ready, and show its HOST:PORT",
                         then_zero([this] { print_endpoint(cluster_, inquiry_); })));
    resolve
        ->add_option("NAME", inquiry_.name, "Such as engine/0, or a job group's TASK-INDEX.GROUP")
        ->required();
    resolve->add_flag("--host", inquiry_.only_host, "Leave out the port");
    resolve->add_option("--timeout", inquiry_.seconds, "Default: 600")
        ->type_name("SECONDS")
        ->check(CLI::Range(0.0, 1e7).description(""));
    CLI::App* scale =
        with_cluster(add("scale", "Grow or shrink a group of actors",
                         then_zero([this] { scale_group(cluster_, group_, size_); })));
    scale->add_option("GROUP", group_, "Its name, such as rollout")->required();
    scale->add_option("N", size_, "Its new size")->required()->check(CLI::Range(1, 65536));
    with_cluster(add("stop", "Ask a cluster's drivers to end; training checkpoints first",
                     then_zero([this] { stop_drivers(cluster_); })));
  }

  /// What `up`, a lone rlrun::init and ssh start.
  void add_hidden_commands() {
    add_up_flags(*add("stay", "", [this] { return start_on_all(request_, line_); }), request_);
    add("host-for", "", [this] { return launchers::host_for(driver_); })
        ->add_option("pid", driver_)
        ->required();
    add("guest", "", ssh::run_guest);
  }

  int run_program() {
    if (request_.launch.program.empty() && !request_.dry_run) {
      return refuse("there is no program to run; write `rlrun -- PROGRAM ARGS...`, or see --help");
    }
    if (request_.launch.min_nodes && !request_.symmetric && !request_.goes_elsewhere()) {
      return refuse("--min-nodes requires --symmetric, --hosts, --hostfile or --cloud");
    }
    return start(request_, line_);
  }

  int up() {
    if (request_.dry_run) return start(request_, line_);
    if (request_.symmetric && !request_.as_job && !variable("SLURM_JOB_ID")) {
      return refuse(
          "outside Slurm, use `rlrun up --interface NAME` on one host, and `rlrun join` on the "
          "others");
    }
    return bring_up(request_.launch, {line_.arguments.begin() + 1, line_.arguments.end()},
                    request_.as_job ? std::optional(request_.sbatch_options) : std::nullopt);
  }

  int doctor() {
    const bool is_told = request_.symmetric || request_.goes_elsewhere();
    if (cluster_ || (!is_told && variable("RLRUN_CLUSTER")))
      return examine_cluster(cluster_) ? 0 : 1;
    request_.launch.program = {own_executable(), "doctor"};
    request_.launch.goes_on_short = true;
    return start_on_all(request_, line_);
  }

  const launchers::CommandLine& line_;
  CLI::App app_{kUsage, "rlrun"};
  std::map<const CLI::App*, std::function<int()>> actions_;
  LaunchRequest request_;
  std::optional<std::string> cluster_;
  bool as_json_ = false;
  Inquiry inquiry_;
  std::string group_;
  std::uint32_t size_ = 0;
  pid_t driver_ = 0;
};

}  // namespace

int run(const std::vector<std::string>& arguments) {
  if (!arguments.empty() && is_driver(arguments.front())) become_driver(arguments);
  const launchers::CommandLine line(arguments);
  return Commands(line).run();
}

}  // namespace rlrun::cli
