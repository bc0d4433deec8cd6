// Implements the public coroutine utilities `sleep`, `sync_wait`, `when_all` and `when_any`.
#include <rlrun/async.hpp>

#include <fmt/format.h>

#include <algorithm>

#include "actors/core/access.hpp"
#include "actors/core/call_context.hpp"
#include "actors/core/process.hpp"

namespace rlrun {
namespace detail {
namespace {

/// The future that `sleep` returns. Cancelling it also cancels its timer.
struct Sleep final : refs::Producer, refs::Future {
  Sleep() : Future(*this, "a sleep") {}
  [[nodiscard]] std::string describe() const override { return ""; }
  void on_cancelled(std::uint64_t /*request_id*/) override { Process::get().timers.cancel(timer); }

  Timers::Id timer{};
};

}  // namespace

/// The state of one `when_all` over coroutines. It needs no lock, since those coroutines run one at
/// a time.
struct Join {
  coroutines::CancelScope scope{};
  std::size_t running = 0;
  std::exception_ptr first_error{};
  /// The future that resolves when the last coroutine ends. It is null until all have been started.
  FuturePtr all_ended{};
};

void on_child_end(Join& join, const std::exception_ptr& error) noexcept {
  const bool is_last = --join.running == 0 && join.all_ended;
  const bool is_first_error = error && !join.first_error;
  if (is_first_error) join.first_error = error;
  if (!is_last && !is_first_error) return;
  const link::Lock lock = Process::get().loop.lock();
  is_last ? join.all_ended->resolve({}) : join.scope.cancel();
}

Async<void> join(std::vector<Frame*> coroutines, Duration limit) {
  Join state;
  coroutines::CancelScope* const outer = this_call.scope;
  coroutines::CancelScope::Listener listener;
  Timers::Id timer;
  bool has_timed_out = false;
  {
    const link::Lock lock = Process::get().loop.lock();
    if (cancelled()) throw_cancelled();
    if (outer != nullptr) listener = outer->on_cancel([&state] { state.scope.cancel(); });
    timer = Process::get().timers.at(deadline_after(limit), [&state, &has_timed_out] {
      has_timed_out = !state.scope.is_cancelled();
      state.scope.cancel();
    });
  }
  for (Frame* child : coroutines) {
    if (state.first_error) break;
    const InCall inner({this_call.call, &state.scope, this_call.strand});
    ++state.running;
    try {
      if (!child->is_under_way) child->join = &state;
      child->resume();
    } catch (...) {
      on_child_end(state, std::current_exception());
    }
  }
  if (state.running > 0) {
    state.all_ended = refs::Future::pending("its coroutines");
    const Futures all_ended{.futures = {&state.all_ended, 1}, .is_interruptible = false};
    co_await all_ended;
  }
  {
    const link::Lock lock = Process::get().loop.lock();
    if (outer != nullptr && !outer->is_cancelled()) outer->forget(listener);
    Process::get().timers.cancel(timer);
  }
  try {
    if (state.first_error) std::rethrow_exception(state.first_error);
  } catch (const Cancelled&) {
    if (!has_timed_out) throw;
    throw Timeout(fmt::format("timed out after {:g} s", in_seconds(limit)));
  }
}

Async<std::size_t> first_of(std::vector<FuturePtr> futures, Duration limit) {
  const Futures any{.futures = futures, .takes_any = true, .limit = limit};
  if (futures.empty()) throw Error("when_any needs at least one ref");
  co_await any;
  const link::Lock lock = Process::get().loop.lock();
  const auto winner = std::ranges::find_if(futures, &refs::Future::settled);
  for (const FuturePtr& future : futures) {
    mark_race_end(future, future == *winner);
    if (future->nature == refs::Future::Nature::wait) refs::abandon(future);
  }
  co_return winner - futures.begin();
}

void run_to_end(Frame& coroutine) {
  Process& process = Process::get();
  coroutines::RunQueue queue;
  coroutines::Strand strand(queue);
  const InCall inner({this_call.call, this_call.scope, &strand});
  std::vector<coroutines::Continuation> turn;
  for (coroutine.resume(); coroutine.is_under_way; resume_all(turn)) {
    link::Lock lock = process.loop.lock();
    strand.end_turn();
    process.wait(lock, kNever, [&] { return queue.has_work(); }, [&] { return strand.describe(); });
    queue.take().begin_turn(turn);
  }
}

}  // namespace detail

Ref<void> sleep(Duration time) {
  auto& process = detail::Process::get();
  const auto future = std::make_shared<detail::Sleep>();
  const link::Lock lock = process.loop.lock();
  future->timer = process.timers.at(deadline_after(time), [future] { future->resolve({}); });
  if (future->timer != Timers::Id{}) future->nature = refs::Future::Nature::wait;
  return Ref<void>(future);
}

}  // namespace rlrun
