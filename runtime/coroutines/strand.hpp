// Schedules coroutines (guarantee C7). A strand is the set of coroutines of one call, and a turn is
// one run of those that are ready. This file resumes none itself: a thread takes the next turn
// under the event loop's lock, and runs it without that lock.
//
// 1. A coroutine that becomes ready is queued, and not resumed on the spot. So it never runs inside
//    a message handler, under the lock, or in the middle of another call.
// 2. Only one thread at a time runs a strand, so the coroutines of one call never overlap.
// 3. Strands run in the order in which they became ready.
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

/// A suspended coroutine, and its cancellation scope, if it has one.
struct Continuation {
  std::coroutine_handle<> handle;
  CancelScope* scope = nullptr;
};

/// A FIFO run queue. Each entry is a strand (the coroutines of one call) that is ready to resume.
/// An actor's threads share one queue, and each `sync_wait` call has a private one.
class RunQueue {
 public:
  [[nodiscard]] bool has_work() const { return !ready_.empty(); }
  /// Removes and returns the first queued strand (the coroutines of one call). The caller must then
  /// call `Strand::begin_turn` to get the coroutines to resume.
  Strand& take() {
    Strand* first = ready_.front();
    ready_.pop_front();
    return *first;
  }

 private:
  friend Strand;
  std::deque<Strand*> ready_;
};

/// A call that can be suspended, as diagnostics see it.
class Suspendable {
 public:
  virtual ~Suspendable() = default;
  /// Returns what the call is waiting for, or an empty string if a thread is running it.
  [[nodiscard]] virtual std::string describe() const = 0;
};

/// A strand is the set of coroutines of one call: the call's own, and those that it has started.
/// They never run in parallel. A new strand counts as running until the first `end_turn`.
class Strand : public Suspendable {
 public:
  explicit Strand(RunQueue& queue) : queue_(queue) {}
  Strand(const Strand&) = delete;

  /// Queues a coroutine. It is resumed the next time that a thread runs this call's coroutines.
  void post(Continuation continuation) {
    if (ready_.empty() && !has_turn_) queue_.ready_.push_back(this);
    ready_.push_back(continuation);
  }
  /// Marks this call's coroutines as running on the current thread, and moves those that are ready
  /// to resume into `turn`, replacing its contents.
  void begin_turn(std::vector<Continuation>& turn) {
    has_turn_ = true;
    turn.clear();
    turn.swap(ready_);
  }
  void end_turn() {
    has_turn_ = false;
    if (!ready_.empty()) queue_.ready_.push_back(this);
  }

  [[nodiscard]] std::string describe() const override;

 private:
  friend Wait;

  RunQueue& queue_;
  bool has_turn_ = true;
  std::vector<Continuation> ready_;
  /// The waits on which this call's coroutines are suspended, oldest first.
  std::list<const Wait*> waits_;
};

}  // namespace rlrun::coroutines
