#include "cli/command_line.hpp"

#include <fmt/format.h>

#include <CLI/CLI.hpp>

#include "base/log.hpp"
#include "base/text.hpp"
#include "cli/launch_flags.hpp"
#include "cli/status.hpp"
#include "cli/steer.hpp"
#include "cli/train.hpp"
#include "launchers/local/local.hpp"
#include "launchers/symmetric/symmetric.hpp"

namespace rlrun::cli {
namespace {

constexpr int kUsageError = 2;

constexpr const char* kUsage = R"(An actor runtime for reinforcement learning.

  rlrun [NODE FLAGS] -- PROGRAM ARGS...               a one-node cluster, while PROGRAM runs
  rlrun --symmetric [NODE FLAGS] -- PROGRAM ARGS...   a cluster of all the job's nodes
  rlrun status [--json] [--cluster NAME]
  rlrun scale GROUP N [--cluster NAME]
  rlrun stop [--cluster NAME]
  rlrun train CONFIG.toml... [--set KEY=VALUE]...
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

CLI::App* add_cluster_command(CLI::App& app, const char* name, const char* summary,
                              std::optional<std::string>& cluster) {
  CLI::App* command = app.add_subcommand(name, summary)->group("Commands");
  command->add_option("--cluster", cluster, "Default: RLRUN_CLUSTER, else your only cluster")
      ->type_name("NAME|JOBID|HOST:PORT");
  return command;
}

int refuse(const std::string& problem) {
  report(problem);
  return kUsageError;
}

}  // namespace

int run(const std::vector<std::string>& arguments) {
  if (!arguments.empty() && arguments.front() == "train") {
    become_trainer({arguments.begin() + 1, arguments.end()});
  }

  CLI::App app(kUsage, "rlrun");
  app.formatter(std::make_shared<HelpWithoutUsage>())->allow_extras()->require_subcommand(0, 1);
  app.set_version_flag("--version", "rlrun " RLRUN_VERSION);

  std::optional<std::string> cluster;
  CLI::App* status =
      add_cluster_command(app, "status", "Show a running cluster's nodes and actors", cluster);
  bool as_json = false;
  status->add_flag("--json", as_json, "For programs");
  CLI::App* scale = add_cluster_command(app, "scale", "Grow or shrink a group of actors", cluster);
  std::string group;
  std::uint32_t size = 0;
  scale->add_option("GROUP", group, "Its name, such as rollout")->required();
  scale->add_option("N", size, "Its new size")->required()->check(CLI::Range(1, 65536));
  CLI::App* stop = add_cluster_command(
      app, "stop", "Ask a cluster's drivers to end; training checkpoints first", cluster);
  CLI::App* train =
      app.add_subcommand("train", "Train a model by reinforcement learning")->group("Commands");
  // What a lone rlrun::init starts. It is not for people.
  CLI::App* host = app.add_subcommand("host-for")->group("");
  pid_t driver = 0;
  host->add_option("pid", driver)->required();

  launchers::Launch launch;
  bool symmetric = false;
  add_launch_flags(app, launch, symmetric);

  // All after the first `--` is the program's, whatever it looks like.
  const auto dashes = std::ranges::find(arguments, "--");
  if (dashes != arguments.end()) launch.program.assign(dashes + 1, arguments.end());
  std::vector<std::string> reversed(std::make_reverse_iterator(dashes), arguments.rend());
  std::erase_if(reversed, is_flag_left_empty);
  try {
    app.parse(reversed);
  } catch (const CLI::Success& success) {
    return app.exit(success);
  } catch (const CLI::ParseError& error) {
    return refuse(error.what());
  }
  if (*train) {
    return refuse("node flags do not go before `train`; write `rlrun FLAGS -- rlrun train ...`");
  }
  for (const CLI::App* command : {&app, status, scale, stop}) {
    if (const auto stray = command->remaining(); !stray.empty()) {
      return refuse(describe_stray(*command, stray.front()));
    }
  }

  if (*host) return launchers::host_for(driver);
  if (*status) print_status(cluster, as_json);
  if (*scale) scale_group(cluster, group, size);
  if (*stop) stop_drivers(cluster);
  if (*status || *scale || *stop) return 0;
  if (launch.program.empty()) {
    return refuse("there is no program to run; write `rlrun -- PROGRAM ARGS...`, or see --help");
  }
  return symmetric ? launchers::run_symmetric(launch, arguments) : launchers::run_local(launch);
}

}  // namespace rlrun::cli
