// Commands for a cluster with a remote head, which run on that head's host.
#pragma once

#include <CLI/App.hpp>

#include "cli/inspect/cluster.hpp"

namespace rlrun::cli {

/// If the parsed `command` is meant for a cluster with a remote head, runs it there and returns its
/// status. `arguments` are all of rlrun's, and `program` those after "--".
std::optional<int> forward_if_remote(const CLI::App& command, const Wanted& cluster,
                                     std::vector<std::string> arguments,
                                     const std::vector<std::string>& program);

/// The same for a command such as `train`, if RLRUN_CLUSTER names such a cluster.
std::optional<int> attach_if_remote(std::vector<std::string> arguments);

/// Copies the results of a cluster with a remote head to this host.
void fetch(const Wanted& cluster);

}  // namespace rlrun::cli
