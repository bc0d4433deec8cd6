#pragma once

#include <optional>
#include <span>

#include "base/timers.hpp"
#include "runtime/coroutines/strand.hpp"
#include "runtime/refs/future.hpp"

namespace rlrun::coroutines {

/// One suspension of a coroutine, which lasts until futures settle, the coroutine is cancelled or a
/// deadline passes. It must not be destroyed before it has ended. Ending unregisters all of its
/// callbacks, so it can then be destroyed without the event loop's lock.
class Wait {
 public:
  struct Terms {
    /// The futures to wait for, which must outlive the wait.
    std::span<const refs::FuturePtr> futures{};
    /// Whether one settled future is enough. Otherwise all must settle, or one must fail.
    bool takes_any = false;
    TimePoint deadline = kNever;
    bool is_interruptible = true;  ///< Whether a cancellation ends the wait.
  };
  enum class End : std::uint8_t { none, settled, cancelled, timed_out };

  Wait(Strand& strand, Continuation continuation, Timers& timers, Terms terms)
      : strand_(strand), continuation_(continuation), timers_(timers), terms_(terms) {}
  Wait(const Wait&) = delete;
  virtual ~Wait() = default;

  /// Returns whether enough of the futures have settled to end a wait with these `terms`. It needs
  /// no lock.
  static bool is_met(const Terms& terms);

  void begin();
  [[nodiscard]] End end() const { return end_; }
  [[nodiscard]] bool is_interruptible() const { return terms_.is_interruptible; }
  /// Describes the first future that is pending.
  [[nodiscard]] std::string describe() const;

 protected:
  /// Called under the lock when the wait has ended. An override must call `resume`, now or later.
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
