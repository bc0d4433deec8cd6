#include <rlrun/thread_pool.hpp>

#include <unistd.h>

#include <algorithm>

#include "actors/core/call_context.hpp"
#include "actors/core/process.hpp"
#include "actors/core/threads.hpp"

namespace rlrun {
namespace detail {

/// One piece of blocking work, shared by its coroutine and the pool's queue.
struct BlockingJob {
  /// Runs the work on a thread of the pool, unless `withdraw` was called first.
  void run() {
    Process& process = Process::get();
    link::Lock lock = process.loop.lock();
    if (std::exchange(is_claimed, true)) return;
    process.work_for(context.call, lock, [&] {
      try {
        const InCall inner(context);
        (*work)(stop.get_token());
      } catch (...) {
        *error = std::current_exception();
      }
      if (process.loop.is_forked_copy()) _exit(*error ? 1 : 0);
    });
    ended->resolve({});
  }

  /// Cancels this job so that no pool thread runs it. Returns false if the job has already started.
  bool withdraw() {
    const link::Lock lock = Process::get().loop.lock();
    return !std::exchange(is_claimed, true);
  }

  const Work* work;
  std::exception_ptr* error;
  CallContext context;
  FuturePtr ended = refs::Future::pending("blocking work");
  std::stop_source stop{};
  /// True once the job has either started or been cancelled. The event loop's lock guards it.
  bool is_claimed = false;
};

Async<void> run_work(std::shared_ptr<Threads> threads, Work work) {
  std::exception_ptr error;
  const auto job = std::make_shared<BlockingJob>(
      BlockingJob{&work, &error, {this_call.call, this_call.scope, nullptr}});
  Futures ended{.futures = {&job->ended, 1}};
  if (!cancelled()) threads->post([job] { job->run(); });
  std::exception_ptr cancellation;
  try {
    co_await ended;
  } catch (const Cancelled&) {
    if (job->withdraw()) throw;
    cancellation = std::current_exception();
  }
  if (cancellation) {
    job->stop.request_stop();
    ended.is_interruptible = false;
    co_await ended;
    std::rethrow_exception(cancellation);
  }
  if (error) std::rethrow_exception(error);
}

const ThreadPool& default_pool() {
  constexpr std::size_t kMaxThreads = 256;
  static const auto* const only = new ThreadPool(kMaxThreads);
  return *only;
}

}  // namespace detail

ThreadPool::ThreadPool(std::size_t max_threads)
    : threads_(std::make_shared<detail::Threads>("rlrun-blocking", max_threads)) {
  if (max_threads == 0) throw Error("a ThreadPool needs at least one thread");
}

ThreadPool::~ThreadPool() { threads_->close(); }

}  // namespace rlrun
