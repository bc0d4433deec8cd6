// The subcommands of `rlrun`, each with its flags and its handler.
#pragma once

#include <CLI/App.hpp>

#include "base/clock.hpp"
#include "cli/commands/usage_error.hpp"
#include "cli/inspect/cluster.hpp"

namespace rlrun::cli {

/// The CLI11 parser, with the action of each subcommand.
struct Commands {
  /// Adds a subcommand, which is hidden from the help if `summary` is empty. `action` returns the
  /// exit status, or nothing for status 0.
  template <class Act>
  CLI::App* add(const char* name, const std::string& summary, Act action) {
    CLI::App* command = app.add_subcommand(name, summary)->group(summary.empty() ? "" : "Commands");
    actions[command] = [action = std::move(action)] {
      if constexpr (std::is_void_v<decltype(action())>) {
        action();
        return 0;
      } else {
        return action();
      }
    };
    return command;
  }

  /// Adds the --cluster option to `command`, and returns `command`.
  CLI::App* with_cluster(
      CLI::App* command,
      const char* help = "Which cluster. Default: RLRUN_CLUSTER, else your only one") {
    // Accept --address as an alias of --cluster. `rlrun doctor` is the exception, because it has
    // its own --address flag for the cluster that it starts.
    const char* names = command->get_name() == "doctor" ? "--cluster" : "--cluster,--address";
    command->add_option(names, cluster, help)->type_name("NAME|JOBID|HOST:PORT");
    return command;
  }

  CLI::App app;
  std::map<const CLI::App*, std::function<int()>> actions{};
  Wanted cluster{};
};

/// Adds the --timeout option to `command`, and returns the option.
CLI::Option* add_timeout(CLI::App* command, auto& seconds, const char* help) {
  return command->add_option("--timeout", seconds, help)
      ->type_name("SECONDS")
      ->check(CLI::Range(0.0, 1e7).description(""));
}

/// Adds the commands that inspect or change a running cluster.
void add_cluster_commands(Commands& commands);

}  // namespace rlrun::cli
