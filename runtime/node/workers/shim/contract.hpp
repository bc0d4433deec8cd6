// The protocol between a node daemon and a shim: the small parent process that starts one worker
// and cleans up after it.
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
/// The memfd through which the node daemon shares the times of its heartbeat lease.
inline constexpr int kLeaseFd = 6;

/// The node's heartbeat lease: the time window in which the node may run workers. The node daemon
/// shares it in memory with each worker's parent process (the shim). Times are in nanoseconds on
/// the monotonic clock.
struct Lease {
  std::atomic<std::int64_t> start;
  /// The time at which the node's heartbeat lease expires. The shim (the worker's parent process)
  /// then kills the worker's process tree. If the lease expired because the whole node was
  /// suspended, the shim suspends the tree instead.
  std::atomic<std::int64_t> end;
  /// The time at which a kernel timer sends SIGCONT to the shim (the worker's parent process). It
  /// is shortly after the node's heartbeat lease expires, so even a suspended shim handles the
  /// expiry.
  std::atomic<std::int64_t> limit;
  /// The pid of the node daemon's parent process. When the heartbeat lease expires, the shim checks
  /// whether that process is suspended. If it is, the whole job was suspended and has not failed.
  std::int32_t guard;
};

/// A message that reports a worker's start or exit to the node daemon. The sender is the shim, the
/// worker's parent process.
struct Notice {
  enum class Kind : std::int32_t { started, not_started, exited, signalled, fenced };

  Kind kind;
  std::int32_t number;  ///< The pid, errno, exit status or signal, depending on `kind`.
};

}  // namespace rlrun::node::shim
