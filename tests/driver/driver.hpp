// For tests that are themselves drivers: their executable calls `init`, and is its own workers.
#pragma once

#include <rlrun/rlrun.hpp>

#include "support/loopback.hpp"

namespace rlrun::test {

const Session& session();

/// For a test that needs a special cluster: `if (ran_in({...})) return;`. It runs the current test
/// again in such a cluster and returns true. There it returns false, and the test goes on.
bool ran_in(const ClusterShape& shape);

/// Another driver in this cluster, which runs the test `name`.
Running start_driver(const std::string& name);

/// Of the daemon of the node that is at `index` in `nodes()` while none is lost.
int daemon_pid(std::size_t index);
/// Kills that daemon, and the guard without which its launcher starts no other.
void kill_node(std::size_t index);
int head_pid();
/// Kills the head, and waits until it is gone.
void kill_head();

}  // namespace rlrun::test
