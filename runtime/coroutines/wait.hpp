#pragma once

#include <optional>
#include <span>

#include "base/timers.hpp"
#include "runtime/coroutines/strand.hpp"
#include "runtime/refs/future.hpp"

namespace rlrun::coroutines {

/// One suspension of a coroutine at a `co_await`. It ends when the awaited futures complete, the
/// coroutine is cancelled or a deadline passes. Destroy it only after it has ended. No lock is
/// needed then, since all its callbacks have been unregistered.
class Wait {
 public:
  struct Terms {
    /// The futures to wait for, which must outlive the wait.
    std::span<const refs::FuturePtr> futures{};
    /// If true, the wait ends when any one future completes. If false, it ends when all have
    /// completed or one has failed.
    bool takes_any = false;
    TimePoint deadline = kNever;
    bool is_interruptible = true;  ///< Whether cancelling the coroutine ends the wait early.
  };
  enum class End : std::uint8_t { none, settled, cancelled, timed_out };

  Wait(Strand& strand, Continuation continuation, Timers& timers, Terms terms)
      : strand_(strand), continuation_(continuation), timers_(timers), terms_(terms) {}
  Wait(const Wait&) = delete;
  virtual ~Wait() = default;

  /// Returns whether the wait's condition already holds, that is, whether enough of the awaited
  /// futures have completed. It may be called without a lock.
  static bool is_met(const Terms& terms);

  void begin();
  [[nodiscard]] End end() const { return end_; }
  [[nodiscard]] bool is_interruptible() const { return terms_.is_interruptible; }
  /// Returns a description, for diagnostics, of the first future that is still awaited.
  [[nodiscard]] std::string describe() const;

 protected:
  /// A hook that runs, under the event loop's lock, when the wait ends. An override must call
  /// `resume`, immediately or later, to continue the coroutine.
  virtual void on_end() { resume(); }
  void resume() { strand_.post(continuation_); }

 private:
  void on_settled(const refs::Future& future);
  void unregister();
  void finish(End end);

  Strand& strand_;
  Continuation continuation_;
  Timers& timers_;
  Terms terms_;
  std::size_t pending_ = 0;
  /// The handles of the callbacks registered with the futures, one per future. A handle is valid
  /// only while its future is pending.
  std::vector<refs::Future::Waiter> waiters_;
  std::optional<CancelScope::Listener> listener_;
  Timers::Id timer_{};
  std::list<const Wait*>::iterator entry_;
  End end_ = End::none;
};

}  // namespace rlrun::coroutines
