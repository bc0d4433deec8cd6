// The descriptors that a worker is started with.
#pragma once

#include <csignal>

namespace rlrun::wire {

/// A `WorkerSpec`.
inline constexpr int kSpecFd = 3;
/// A `CallId` for each thread that runs calls: the one that it is running, or zeros. The daemon
/// reads them after a death, so that a call costs no message for it.
inline constexpr int kRunningCallsFd = 4;

/// Tells a service's worker to end its program. One that has started none yet dies of it.
inline constexpr int kEndSignal = SIGUSR2;

}  // namespace rlrun::wire
