// The descriptors that a worker is started with.
#pragma once

namespace rlrun::wire {

/// A `WorkerBrief`.
inline constexpr int kBriefFd = 3;
/// A `CallId` for each thread that runs calls: the one that it is running, or zeros. The daemon
/// reads them after a death, so that a call costs no message for it.
inline constexpr int kRunningCallsFd = 4;

}  // namespace rlrun::wire
