// The commands of `rlrun`, each with its flags and what it does.
#pragma once

#include <CLI/App.hpp>

#include "base/clock.hpp"
#include "cli/inspect/cluster.hpp"

namespace rlrun::cli {

struct Commands {
  /// Without a `summary` it is not for people. If `action` returns nothing, the status is 0.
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

  CLI::App* with_cluster(
      CLI::App* command,
      const char* help = "Which cluster. Default: RLRUN_CLUSTER, else your only one") {
    // The doctor's --address is that of the cluster which it starts.
    const char* names = command->get_name() == "doctor" ? "--cluster" : "--cluster,--address";
    command->add_option(names, cluster, help)->type_name("NAME|JOBID|HOST:PORT");
    return command;
  }

  CLI::App app;
  std::map<const CLI::App*, std::function<int()>> actions{};
  Wanted cluster{};
};

/// Those that look inside a running cluster, or change it.
void add_cluster_commands(Commands& commands);

/// For a command line that cannot be right, whatever runs.
struct UsageError : std::runtime_error {
  using runtime_error::runtime_error;
};

}  // namespace rlrun::cli
