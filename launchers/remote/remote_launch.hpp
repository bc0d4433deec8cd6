// The launching host's side of --remote-head.
//
// 1. Nothing on the hosts depends on this one, once the head has started.
// 2. No host's copy of the results is removed, and no VM deleted, before they have been fetched.
#pragma once

#include "launchers/common/launch.hpp"
#include "launchers/remote/remote_head.hpp"

namespace rlrun::remote {

/// Starts the cluster with its head on the first host. With a program, it shows the output, fetches
/// the results, and returns the program's status. Without, it prints the name once the cluster is
/// up.
int launch_remotely(launchers::Launch launch);

/// Runs `rlrun ARGUMENTS` on the head's host, and returns its status. A nonzero `port` of this
/// host's loopback is forwarded to the same port there.
int forward(const RemoteHead& remote, const Words& arguments, std::uint16_t port = 0);

/// Brings the working folder up to date there, runs `program` on the cluster, and fetches.
int attach(const RemoteHead& remote, const Words& program);

/// Ends the cluster, fetches its results unless they are to be discarded, and deletes any VMs.
void take_down(const RemoteHead& remote, bool discards, Duration grace);

}  // namespace rlrun::remote
