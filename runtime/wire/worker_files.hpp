// The descriptors that a worker is started with.
#pragma once

#include <csignal>

namespace rlrun::wire {

/// The file that holds the worker's `WorkerSpec`.
inline constexpr int kSpecFd = 3;
/// The memory that the daemon reads after the worker's death, so that no messages are needed
/// before. It has an `UnsentAnswers`, and then an array in which each worker thread stores the id
/// of the call that it is running, or zeros when idle.
inline constexpr int kRunningCallsFd = 4;
/// The number of extra slots in the shared-memory array that records which call each thread is
/// running. They are reserved for the thread pool that does blocking work for coroutines.
inline constexpr int kBlockingWorkSlots = 1024;

/// The signal that tells a service's worker to stop the child process that runs the service's
/// command. If the worker has not started that child yet, the signal just kills the worker.
inline constexpr int kEndSignal = SIGUSR2;

}  // namespace rlrun::wire
