// Coroutines: actor methods that can wait without blocking a thread. See docs/coroutines.md.
#pragma once

#include <rlrun/detail/coroutine.hpp>

#include <vector>

namespace rlrun {

/// The return type of a coroutine that produces a `T`. The coroutine starts when it is awaited, and
/// may be awaited only once. The actor's other calls can use its thread only while it awaits a
/// `Ref` or another `Async` (guarantee C7). After the actor call that runs the coroutine is
/// cancelled, every `co_await` in it throws `Cancelled`.
template <class T = void>
class [[nodiscard]] Async : public detail::FrameOwner {
  static_assert(!std::is_reference_v<T>, "rlrun: a coroutine cannot return a reference");

 public:
  struct promise_type : detail::ResultFrame<T> {  // NOLINT(readability-identifier-naming)
    Async get_return_object() {
      this->begin(std::coroutine_handle<promise_type>::from_promise(*this));
      return Async(*this);
    }
  };

  /// Makes an empty `Async`; using it throws.
  Async() = default;

 private:
  explicit Async(detail::Frame& frame) : FrameOwner(frame) {}
};

namespace detail {

void run_to_end(Frame& coroutine);
/// Runs the coroutines concurrently. If one throws, the others are cancelled, and the exception is
/// rethrown once all have ended. If `limit` passes first, all are cancelled and `Timeout` is
/// thrown.
Async<void> join(std::vector<Frame*> coroutines, Duration limit = forever);
Async<std::size_t> first_of(std::vector<FuturePtr> futures, Duration limit);

template <class T>
using VectorOf = std::conditional_t<std::is_void_v<T>, void, std::vector<T>>;

}  // namespace detail

/// Returns a ref that is ready after `time`. A coroutine awaits it to sleep.
[[nodiscard]] Ref<void> sleep(Duration time);

/// Runs a coroutine on this thread, and returns its result. It blocks, like `Ref::get`.
template <class T>
T sync_wait(Async<T> coroutine) {
  detail::run_to_end(frame_of(coroutine));
  return detail::take_result(coroutine);
}

/// Waits for all the refs and returns their values. Throws as soon as any ref fails.
template <class T>
Async<detail::VectorOf<T>> when_all(std::vector<Ref<T>> refs) {
  const std::vector<detail::FuturePtr> futures = detail::futures_of(std::exchange(refs, {}));
  const detail::Futures all{futures};
  try {
    co_await all;
    detail::await_all(futures, {});
    if constexpr (!std::is_void_v<T>) {
      std::vector<T> values;
      values.reserve(futures.size());
      for (const detail::FuturePtr& future : futures) {
        const detail::Taken<T> taken{future};
        values.push_back(co_await taken);
      }
      co_return std::move(values);
    }
  } catch (...) {
    detail::give_up(futures);
    throw;
  }
}

/// Runs the coroutines concurrently on one thread, and returns their results. The first one to
/// throw cancels the others, and its exception is rethrown once all have ended.
template <class T>
Async<detail::VectorOf<T>> when_all(std::vector<Async<T>> coroutines) {
  std::vector<detail::Frame*> frames;
  frames.reserve(coroutines.size());
  for (const Async<T>& one : coroutines) frames.push_back(&frame_of(one));
  co_await detail::join(std::move(frames));
  if constexpr (!std::is_void_v<T>) {
    std::vector<T> values;
    values.reserve(coroutines.size());
    for (Async<T>& one : coroutines) values.push_back(detail::take_result(one));
    co_return std::move(values);
  }
}

/// Waits until one of the refs has a value or an error, and returns the lowest index of such a ref.
/// The calls behind the other refs keep running. Throws `Timeout` after `limit`.
template <class T>
Async<std::size_t> when_any(std::vector<Ref<T>> refs, Duration limit = forever) {
  return detail::first_of(detail::futures_of(std::exchange(refs, {})), limit);
}

/// Waits until one of the refs, which may differ in type, is ready, and returns its index.
template <class... T>
Async<std::size_t> when_any(Ref<T>... refs) {
  // Move the refs instead of copying them. Cancelling a coroutine also cancels the remote calls
  // that it awaits, but a leftover copy of a ref would keep that ref's call running.
  return detail::first_of({Ref<T>(std::move(refs)).future()...}, forever);
}

/// Runs a coroutine, and returns its result. After `limit` it cancels the coroutine, waits for its
/// end, and throws `Timeout`.
template <class T>
Async<T> with_timeout(Async<T> coroutine, Duration limit) {
  std::vector<detail::Frame*> frames(1, &frame_of(coroutine));
  co_await detail::join(std::move(frames), limit);
  co_return detail::take_result(coroutine);
}

/// Waits for a ref's value, and throws `Timeout` after `limit`. The ref's call is then cancelled,
/// unless another ref to it exists.
template <class T>
Async<T> with_timeout(Ref<T> ref, Duration limit) {
  const auto await = [](Ref<T> own) -> Async<T> { co_return co_await std::move(own); };
  return with_timeout(await(std::move(ref)), limit);
}

}  // namespace rlrun
