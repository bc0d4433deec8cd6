// The entry point of the head's process.
#pragma once

#include <filesystem>

#include "runtime/head/tables/cluster_spec.hpp"
#include "runtime/link/handshake.hpp"
#include "runtime/link/sockets.hpp"

namespace rlrun::head {

/// Serves until `lifeline` is readable; then runs `on_ending`, ends the cluster, and exits.
[[noreturn]] void run_head(ClusterSpec cluster, link::Credentials credentials,
                           link::Listeners listeners, const std::filesystem::path& journal,
                           int lifeline, const Action& on_ending);

}  // namespace rlrun::head
