#pragma once

#include <optional>
#include <span>

#include "base/timers.hpp"
#include "runtime/coroutines/strand.hpp"
#include "runtime/refs/future.hpp"

namespace rlrun::coroutines {

/// One suspension of a coroutine, until futures settle, its scope is cancelled or a deadline
/// passes. It ends once, and then leaves nothing registered, so it can be destroyed without the
/// lock. It must not be destroyed before.
class Wait {
 public:
  struct Terms {
    std::span<const refs::FuturePtr> futures{};  ///< They must outlive the wait.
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

  /// Returns whether the futures are already as `terms` asks. It needs no lock.
  static bool is_met(const Terms& terms);

  void begin();
  [[nodiscard]] End end() const { return end_; }
  [[nodiscard]] bool is_interruptible() const { return terms_.is_interruptible; }
  /// Describes the first future that is pending.
  [[nodiscard]] std::string describe() const;

 protected:
  /// Is called under the lock when the wait has ended. It must see to it that `resume` is called.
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
  std::vector<refs::Future::Waiter> waiters_;  ///< One for each future, valid while it is pending.
  std::optional<CancelScope::Listener> listener_;
  Timers::Id timer_{};
  std::list<const Wait*>::iterator entry_;
  End end_ = End::none;
};

}  // namespace rlrun::coroutines
