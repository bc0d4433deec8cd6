// The descriptors that a worker is started with.
#pragma once

#include <csignal>

namespace rlrun::wire {

/// The file that holds the worker's `WorkerSpec`.
inline constexpr int kSpecFd = 3;
/// Shared memory with a `CallId` for each thread that runs calls: its current call, or zeros. The
/// daemon reads it after the worker dies, so tracking the running calls costs no messages.
inline constexpr int kRunningCallsFd = 4;
/// The number of extra `CallId` slots in the shared memory of running calls (`kRunningCallsFd`).
/// They are for the pool threads that do coroutines' blocking work.
inline constexpr int kBlockingWorkSlots = 1024;

/// The signal that tells a service's worker to stop the child process that runs the service's
/// command. If the worker has not started that child yet, the signal just kills the worker.
inline constexpr int kEndSignal = SIGUSR2;

}  // namespace rlrun::wire
