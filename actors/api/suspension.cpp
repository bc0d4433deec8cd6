// Suspends a coroutine until the futures that it awaits have a value or an error.
#include <rlrun/detail/coroutine.hpp>

#include "actors/core/access.hpp"
#include "actors/core/call_context.hpp"
#include "actors/core/process.hpp"
#include "actors/core/threads.hpp"
#include "runtime/coroutines/wait.hpp"
#include "runtime/refs/value_wire.hpp"

namespace rlrun::detail {
namespace {

using coroutines::Wait;

/// Returns the threads that fetch and decode stored values for coroutines.
Threads& reader_threads() {
  constexpr std::size_t kMost = 16;
  static const auto* const only =
      new std::shared_ptr(std::make_shared<Threads>("rlrun-read", kMost));
  return **only;
}

Wait::Terms terms_of(const Futures& awaited) {
  return {awaited.futures, awaited.takes_any, deadline_after(awaited.limit),
          awaited.is_interruptible};
}

}  // namespace

/// The state of one suspended `co_await`. If the awaited value is in the object store, another
/// thread reads it before the coroutine resumes, so that a fetch does not block the actor's thread.
class Suspension::State final : public Wait {
 public:
  State(Suspension& owner, std::coroutine_handle<> coroutine)
      : Wait(*this_call.strand, {coroutine, this_call.scope}, Process::get().timers,
             terms_of(owner.awaited_)),
        owner_(owner) {}

  static bool reads_store(const Suspension& owner) {
    return owner.reads_ && refs::has_objects(owner.awaited_.futures[0]->value());
  }

 private:
  void on_end() override {
    if (end() != End::settled || !reads_store(owner_)) return wake();
    try {
      reader_threads().post([this] {
        link::Lock lock = Process::get().loop.lock();
        Process::get().work_for(call_, lock, [this] { owner_.read_ahead(); });
        wake();
      });
    } catch (const std::exception&) {
      // No thread could be started to fetch the awaited value, so the coroutine fetches it itself.
      wake();
    }
  }

  void wake() {
    resume();
    Process::get().loop.notify();
  }

  Suspension& owner_;
  CallId call_ = this_call.call;
};

Suspension::~Suspension() { delete state_; }

bool Suspension::await_ready() {
  std::ranges::for_each(awaited_.futures, checked);
  if (awaited_.futures.empty() || (awaited_.is_interruptible && cancelled())) return false;
  return Wait::is_met({awaited_.futures, awaited_.takes_any}) && !State::reads_store(*this);
}

void Suspension::await_suspend(std::coroutine_handle<> coroutine) {
  const link::Lock lock = Process::get().loop.lock();
  if (awaited_.futures.empty()) return this_call.strand->post({coroutine, this_call.scope});
  state_ = new State(*this, coroutine);
  state_->begin();
}

void Suspension::await_resume() const {
  const Wait::End end = state_ != nullptr                         ? state_->end()
                        : awaited_.futures.empty() && cancelled() ? Wait::End::cancelled
                                                                  : Wait::End::settled;
  if (end == Wait::End::cancelled) throw_cancelled();
  if (end != Wait::End::timed_out) return;
  const link::Lock lock = Process::get().loop.lock();
  throw Timeout("timed out waiting for " + state_->describe());
}

void Frame::throw_awaited_twice() {
  throw Error("a coroutine can be awaited only once, and a generator by one reader at a time");
}

void Frame::throw_miscompiled() {
  throw Error(
      "GCC 12 has miscompiled a coroutine that has co_await in a condition, and declares no "
      "variable; put what it awaits into a variable");
}

void FrameOwner::throw_empty() {
  throw Error("this coroutine is empty: it was never assigned, or was moved from");
}

}  // namespace rlrun::detail

bool rlrun::cancelled() {
  return detail::this_call.scope != nullptr && detail::this_call.scope->is_cancelled();
}
