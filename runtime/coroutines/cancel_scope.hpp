#pragma once

#include <atomic>
#include <list>

#include "base/clock.hpp"

namespace rlrun::coroutines {

/// A cancellation token for one call, or for the coroutines that one `when_all` awaits. Once
/// cancelled, it stays cancelled until `reset`. Hold the event loop's lock to call any member
/// function except `is_cancelled`.
class CancelScope {
 public:
  using Listener = std::list<Action>::iterator;

  [[nodiscard]] bool is_cancelled() const { return is_cancelled_.load(std::memory_order_relaxed); }

  void cancel() {
    is_cancelled_.store(true, std::memory_order_relaxed);
    while (!listeners_.empty()) {
      const Action action = std::move(listeners_.front());
      listeners_.pop_front();
      action();
    }
  }
  /// Resets the scope to not cancelled, so that another call can reuse it. All cancellation
  /// callbacks must have been unregistered first.
  void reset() { is_cancelled_.store(false, std::memory_order_relaxed); }

  /// Registers a callback that runs, with the event loop's lock held, when this scope is cancelled.
  /// The scope must not be cancelled yet.
  Listener on_cancel(Action action) {
    return listeners_.insert(listeners_.end(), std::move(action));
  }
  /// Unregisters an `on_cancel` action that has not run.
  void forget(Listener listener) { listeners_.erase(listener); }

 private:
  std::atomic<bool> is_cancelled_ = false;
  std::list<Action> listeners_;
};

}  // namespace rlrun::coroutines
