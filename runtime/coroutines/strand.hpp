// Decides when coroutines are resumed (guarantee C7). It resumes none itself: a thread takes a turn from
// here under the loop's lock, and runs it without that lock.
//
// 1. A coroutine that can go on is only queued. So it never runs inside a handler, under the lock,
//    or in the middle of another call.
// 2. A strand is in one thread's hands at a time, so the coroutines of one call never overlap.
// 3. Strands take turns in the order in which they became ready.
#pragma once

#include <coroutine>
#include <deque>
#include <list>
#include <string>
#include <utility>
#include <vector>

#include "runtime/coroutines/cancel_scope.hpp"

namespace rlrun::coroutines {

class Strand;
class Wait;

/// A suspended coroutine, and the scope that it runs in, if any.
struct Continuation {
  std::coroutine_handle<> handle;
  CancelScope* scope = nullptr;
};

/// The strands that are ready for a turn on an actor's threads, or in one `sync_wait`.
class RunQueue {
 public:
  [[nodiscard]] bool has_work() const { return !ready_.empty(); }
  /// Removes the first strand. Follow it with `Strand::begin_turn`.
  Strand& take() {
    Strand* first = ready_.front();
    ready_.pop_front();
    return *first;
  }

 private:
  friend Strand;
  std::deque<Strand*> ready_;
};

/// One call's coroutine, together with those that it has started. A new strand is in its first
/// turn.
class Strand {
 public:
  explicit Strand(RunQueue& queue) : queue_(queue) {}
  Strand(const Strand&) = delete;

  /// Queues a continuation for the strand's next turn.
  void post(Continuation continuation) {
    if (ready_.empty() && !has_turn_) queue_.ready_.push_back(this);
    ready_.push_back(continuation);
  }
  /// Replaces the content of `turn` with the continuations to resume now.
  void begin_turn(std::vector<Continuation>& turn) {
    has_turn_ = true;
    turn.clear();
    turn.swap(ready_);
  }
  void end_turn() {
    has_turn_ = false;
    if (!ready_.empty()) queue_.ready_.push_back(this);
  }

  /// Describes what the strand waits for. Returns an empty string while it has the turn.
  [[nodiscard]] std::string describe() const;

 private:
  friend Wait;

  RunQueue& queue_;
  bool has_turn_ = true;
  std::vector<Continuation> ready_;
  std::list<const Wait*> waits_;  ///< The waits that have not ended, oldest first.
};

}  // namespace rlrun::coroutines
