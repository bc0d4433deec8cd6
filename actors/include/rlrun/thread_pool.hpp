// Threads on which coroutines run work that blocks.
#pragma once

#include <rlrun/async.hpp>

#include <stop_token>

namespace rlrun {
namespace detail {

class Threads;
using Work = std::function<void(const std::stop_token&)>;
Async<void> run_work(std::shared_ptr<Threads> threads, Work work);

template <class F>
auto call_work(F& work, const std::stop_token& stop) {
  if constexpr (std::is_invocable_v<F&, std::stop_token>) {
    return work(stop);
  } else {
    return work();
  }
}

template <class F>
using WorkResult = decltype(call_work(std::declval<F&>(), {}));

// Silence GCC's warning about a coroutine frame that holds a type from the user's anonymous
// namespace.
#pragma GCC diagnostic push
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wsubobject-linkage"
#endif

template <class F>
Async<WorkResult<F>> run_on(std::shared_ptr<Threads> threads, F work) {
  if constexpr (std::is_void_v<WorkResult<F>>) {
    Work erased = [&](const std::stop_token& stop) { call_work(work, stop); };
    co_await run_work(std::move(threads), std::move(erased));
  } else {
    std::optional<WorkResult<F>> result;
    Work erased = [&](const std::stop_token& stop) { result.emplace(call_work(work, stop)); };
    co_await run_work(std::move(threads), std::move(erased));
    co_return std::move(*result);
  }
}

#pragma GCC diagnostic pop

}  // namespace detail

/// A pool of threads for blocking work. It starts them as they are needed, and keeps them.
class ThreadPool {
 public:
  explicit ThreadPool(std::size_t max_threads);
  ThreadPool(const ThreadPool&) = delete;
  /// Lets the threads exit once no work is left. The destructor does not join them.
  ~ThreadPool();

  /// Returns a coroutine that runs `work` on a thread of the pool, and returns its result or throws
  /// its exception. Work starts in the order it was submitted. It runs in parallel with the actor's
  /// other calls, so it must lock what it shares with them.
  ///
  /// When the call is cancelled, work that has not started is dropped. For running work,
  /// `cancelled()` turns true, and a stop is requested on its `std::stop_token` parameter, if it
  /// has one. The coroutine throws `Cancelled` only once the work has ended, so the work may refer
  /// to the awaiting coroutine's variables.
  template <class F>
  auto run(F&& work) const {
    static_assert(!detail::kIsUnsafeTemporary<F>,
                  "rlrun: GCC 12 destroys the captures of a lambda in co_await twice; capture by "
                  "reference, or give the lambda a name first");
    return detail::run_on<std::decay_t<F>>(threads_, std::forward<F>(work));
  }

 private:
  std::shared_ptr<detail::Threads> threads_;
};

namespace detail {
const ThreadPool& default_pool();
}

/// Like `ThreadPool::run`, on a pool of up to 256 threads that the whole process shares.
template <class F>
auto blocking(F&& work) {
  return detail::default_pool().run(std::forward<F>(work));
}

}  // namespace rlrun
