// What a daemon and the shim of one of its workers agree on.
//
// The shim is started as `rlrun-shim SCRATCH EXECUTABLE ARGUMENT0 ARGUMENTS...`, with the
// worker's descriptors and these two. It writes one `Notice` when the worker has started or could
// not, and one when the worker's whole process tree is gone, and with it the folder SCRATCH, if
// that is not empty. It passes `wire::kEndSignal` on to the worker.
#pragma once

#include <atomic>
#include <cstdint>

namespace rlrun::node::shim {

/// A socket. When the daemon shuts it, or dies, the worker is killed.
inline constexpr int kDaemonFd = 5;
/// A `Lease`.
inline constexpr int kLeaseFd = 6;

/// In nanoseconds on the monotonic clock.
struct Lease {
  std::atomic<std::int64_t> start;
  std::atomic<std::int64_t> end;    ///< The shim kills or freezes the tree.
  std::atomic<std::int64_t> limit;  ///< The kernel wakes a shim that is stopped.
  std::int32_t guard;               ///< The daemon's parent, which is stopped only with its job.
};

struct Notice {
  enum class Kind : std::int32_t { started, not_started, exited, signalled, fenced };

  Kind kind;
  std::int32_t number;  ///< The process id, errno, the status or the signal.
};

}  // namespace rlrun::node::shim
