// The protocol between a daemon and the shim of one of its workers.
//
// The shim is started as `rlrun-shim SCRATCH EXECUTABLE ARGUMENT0 ARGUMENTS...`, with the worker's
// descriptors plus `kDaemonFd` and `kLeaseFd`. It writes one `Notice` when the worker has started
// or failed to. It writes another once the worker's whole process tree is gone and it has removed
// the folder SCRATCH, which may be an empty string. It forwards `wire::kEndSignal` to the worker.
#pragma once

#include <atomic>
#include <cstdint>

namespace rlrun::node::shim {

/// The socket to the daemon. When the daemon shuts it down or dies, the shim kills the worker.
inline constexpr int kDaemonFd = 5;
/// The memfd that contains the `Lease`.
inline constexpr int kLeaseFd = 6;

/// The node's heartbeat lease: the period during which its workers may run. It is in memory that
/// the daemon shares with its shims. Times are in nanoseconds on the monotonic clock.
struct Lease {
  std::atomic<std::int64_t> start;
  /// The time at which the node's heartbeat lease expires. The shim then kills the worker's process
  /// tree, or only suspends it if the lease expired because the whole node was suspended.
  std::atomic<std::int64_t> end;
  /// The deadline, shortly after `end`, at which a kernel timer sends SIGCONT to the shim, so that
  /// even a suspended shim acts on the expiry of the node's heartbeat lease.
  std::atomic<std::int64_t> limit;
  /// The pid of the daemon's parent, which is suspended only when the whole job is. When the node's
  /// heartbeat lease expires, the shim checks that process to tell a suspended job from a failure.
  std::int32_t guard;
};

/// A shim's message to the daemon about the worker's start or end.
struct Notice {
  enum class Kind : std::int32_t { started, not_started, exited, signalled, fenced };

  Kind kind;
  std::int32_t number;  ///< The pid, errno, exit status or signal, depending on `kind`.
};

}  // namespace rlrun::node::shim
