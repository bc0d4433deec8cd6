// The entry point of the head's process.
#pragma once

#include <filesystem>

#include "runtime/head/tables/cluster_spec.hpp"
#include "runtime/link/handshake.hpp"
#include "runtime/link/sockets.hpp"

namespace rlrun::head {

/// Runs the head until the launcher closes or writes to the pipe `lifeline`. It then calls
/// `on_ending`, shuts the cluster down, and exits.
[[noreturn]] void run_head(ClusterSpec cluster, link::Credentials credentials,
                           link::Listeners listeners, const std::filesystem::path& journal,
                           int lifeline, const Action& on_ending);

}  // namespace rlrun::head
