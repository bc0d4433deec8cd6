#include <rlrun/ref.hpp>

#include <fmt/format.h>

#include <algorithm>

#include "actors/core/access.hpp"
#include "actors/core/process.hpp"
#include "actors/core/threads.hpp"
#include "base/log.hpp"

namespace rlrun::detail {
namespace {

void raise_if_failed(const refs::Future& future) {
  if (const Failure* failure = future.failure()) failure->raise();
}

/// Returns the thread that runs `on_ready` callbacks. It starts on first use, and never ends.
Threads& callback_thread() {
  static const auto* const only = [] {
    auto threads = std::make_shared<Threads>("rlrun-callback", 1);
    threads->post([] {});
    return new std::shared_ptr(std::move(threads));
  }();
  return **only;
}

}  // namespace

TimePoint deadline_in(Duration wait) { return deadline_after(wait); }

Reader open(const FuturePtr& future, TimePoint deadline) {
  if (!checked(future).settled()) await_all({&future, 1}, deadline);
  future->use.store(refs::Future::Use::read, std::memory_order_relaxed);
  raise_if_failed(*future);
  return Access::reader_of(future->value(), deadline);
}

void await_all(std::span<const FuturePtr> futures, TimePoint deadline) {
  std::ranges::for_each(futures, checked);
  const refs::Future* failed = nullptr;
  std::optional<std::uint64_t> failures_seen;
  const auto done = [&] {
    if (std::exchange(failures_seen, refs::Future::failures()) != refs::Future::failures()) {
      const auto found = std::ranges::find_if(
          futures, [](const auto& future) { return future->failure() != nullptr; });
      if (found != futures.end()) failed = found->get();
    }
    while (!futures.empty() && futures.front()->settled()) futures = futures.subspan(1);
    return failed != nullptr || futures.empty();
  };
  const auto describe = [&] { return futures.front()->describe(); };

  Process& process = Process::get();
  link::Lock lock = process.loop.lock();
  if (!process.wait(lock, deadline, done, describe)) {
    throw Timeout("timed out waiting for " + describe());
  }
  if (failed != nullptr) raise_if_failed(*failed);
}

std::vector<bool> await_some(std::span<const FuturePtr> futures, std::size_t count,
                             Duration limit) {
  std::ranges::for_each(futures, checked);
  if (count > futures.size()) {
    throw Error(fmt::format("cannot wait for {} of {} refs", count, futures.size()));
  }
  const auto settled = [](const FuturePtr& future) { return future->settled(); };

  Process& process = Process::get();
  link::Lock lock = process.loop.lock();
  process.wait(
      lock, deadline_after(limit),
      [&] { return std::cmp_greater_equal(std::ranges::count_if(futures, settled), count); },
      [&] { return (*std::ranges::find_if_not(futures, settled))->describe(); });
  std::vector<bool> ready(futures.size());
  for (std::size_t i = 0; i < futures.size() && count > 0; ++i) {
    ready[i] = futures[i]->settled();
    if (ready[i]) --count;
  }
  for (std::size_t i = 0; i < futures.size(); ++i) mark_race_end(futures[i], ready[i]);
  return ready;
}

void give_up(std::span<const FuturePtr> futures) noexcept {
  for (const FuturePtr& future : futures) {
    if (future) future->use = refs::Future::Use::given_up;
  }
}

void cancel(const FuturePtr& future) {
  Process& process = Process::get();
  const link::Lock lock = process.loop.lock();
  checked(future).cancel();
  process.loop.network().flush();
  process.loop.notify();
}

void on_ready(const FuturePtr& future, std::function<void()> callback) {
  checked(future).use = refs::Future::Use::read;
  Process& process = Process::get();
  Threads& thread = callback_thread();
  Action job = [callback = std::move(callback)] {
    try {
      callback();
    } catch (...) {
      report("an on_ready callback threw: " + exception_text());
    }
  };
  const link::Lock lock = process.loop.lock();
  if (future->settled()) return thread.post(std::move(job));
  // Move the job instead of copying it. A leftover copy would be destroyed while the event loop's
  // lock is held, and could run the destructors of the user's captures under that lock.
  future->on_settled([&thread, job = std::move(job)]() mutable { thread.post(std::move(job)); });
}

bool same(const FuturePtr& one, const FuturePtr& other) {
  return one == other || (one && other && one->id != RefId{} && one->id == other->id);
}

FuturePtr put(Writer encoded) {
  return std::make_shared<refs::Future>(Access::value_of(std::move(encoded)));
}

}  // namespace rlrun::detail
