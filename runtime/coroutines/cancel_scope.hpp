#pragma once

#include <atomic>
#include <list>

#include "base/clock.hpp"

namespace rlrun::coroutines {

/// The cancellation state of a call, or of the coroutines under one `when_all`. It stays cancelled
/// until `reset`. All functions but `is_cancelled` need the event loop's lock.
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
  /// Clears the cancellation, so that another call can reuse the scope. No `on_cancel` action may
  /// still be registered.
  void reset() { is_cancelled_.store(false, std::memory_order_relaxed); }

  /// Registers `action` to run, under the lock, when the scope is cancelled. The scope must not be
  /// cancelled yet.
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
