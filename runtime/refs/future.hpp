// Futures, the shared state behind refs, and the values that they resolve to.
#pragma once

#include <atomic>
#include <list>
#include <memory>
#include <string>
#include <vector>

#include "base/clock.hpp"
#include "base/failure.hpp"
#include "runtime/refs/holds.hpp"

namespace rlrun::refs {

class Future;
using FuturePtr = std::shared_ptr<Future>;

/// The largest value that is sent inline in a message. Larger ones go through the object store.
inline constexpr std::size_t kMaxInlineBytes = std::size_t{64} << 10U;

/// A serialized C++ value, such as a call's argument or result.
struct Value {
  std::string bytes{};
  /// For a large value, the object-store entry that holds its bytes instead of this struct.
  HoldPtr object{};
  /// The refs nested in the value. The serialized bytes refer to them by index.
  std::vector<FuturePtr> refs{};
};

/// The interface of whatever supplies a future's result, such as the component that sends calls to
/// an actor.
class Producer {
 public:
  virtual ~Producer() = default;
  /// Describes where the result will come from, such as "trainer/0 (needs 1 gpus; node2 has 0
  /// free)". The description may be empty.
  [[nodiscard]] virtual std::string describe() const = 0;
  /// Notifies the producer that one of its pending futures was cancelled. `request_id` identifies
  /// the request that would have supplied the result.
  virtual void on_cancelled(std::uint64_t /*request_id*/) {}
  /// Called when the reader of the stream `request_id` has taken `count` items in all.
  virtual void on_consumed(std::uint64_t /*request_id*/, std::uint64_t /*count*/) {}
};

/// The eventual value or failure behind a ref. It settles once, under the event loop's lock. From
/// then on any thread may read it without that lock.
class Future {
 public:
  Future() = default;
  explicit Future(Value value) : value_(std::move(value)), settled_(true) {}
  /// Makes a pending future. `producer` and `method` must stay alive until it settles.
  Future(Producer& producer, const char* method) : producer_(&producer), method_(method) {}
  /// Makes a pending future that code in this process will complete. `label` describes the awaited
  /// event; the string must stay valid until the future completes.
  static FuturePtr pending(const char* label);

  [[nodiscard]] bool settled() const { return settled_.load(std::memory_order_acquire); }
  [[nodiscard]] const Value& value() const { return value_; }
  /// Returns the failure, or null unless the future has failed.
  [[nodiscard]] const Failure* failure() const { return failure_.get(); }
  /// Describes what a pending future is waiting for.
  [[nodiscard]] std::string describe() const;

  /// Returns how many futures of this process have failed. A thread that waits for many futures
  /// scans them for a failure only when this changes.
  static std::uint64_t failures();

  /// `resolve`, `fail` and `cancel` settle the future, and do nothing if it has already settled.
  void resolve(Value value);
  void fail(Failure failure);
  void cancel();
  /// Makes `producer` responsible for settling the future.
  void pass_to(Producer& producer, std::uint64_t request_id = 0) {
    producer_ = &producer;
    request_id_ = request_id;
  }
  using Waiter = std::list<Action>::iterator;
  /// Registers `action` to run when the future settles. The action runs under the event loop's
  /// lock, so it must not call user code. Actions may be registered or removed only while the
  /// future is pending.
  Waiter on_settled(Action action) { return waiters_.insert(waiters_.end(), std::move(action)); }
  void forget(Waiter waiter) { waiters_.erase(waiter); }

  /// The ref's id, assigned when the ref is first sent. Copies of the ref in other processes have
  /// the same id, so they compare equal.
  std::atomic<RefId> id{};
  /// The kind of operation behind the future. It determines whether the future is cancelled when
  /// the coroutine that holds its only ref stops waiting for it.
  enum class Nature : std::uint8_t {
    /// The future is never cancelled automatically, since its producer may create more refs to it.
    shared,
    /// The future is a remote call's result. Cancelling the awaiting coroutine cancels the call.
    call,
    /// The future represents an operation without side effects, such as a sleep. It is cancelled
    /// when the awaiting coroutine is cancelled, times out, or gets another future from `when_any`.
    wait,
  };
  /// If the future can be cancelled automatically, its producer must hold exactly one `shared_ptr`
  /// to it, because the use count is what shows that no other ref exists.
  Nature nature = Nature::shared;
  /// Whether user code has read the future. If the future of a stream's item was never read, the
  /// stream delivers that item again.
  enum class Use : std::uint8_t {
    none,
    given_up,  ///< User code stopped waiting before the value arrived, for example after a timeout.
    read,      ///< The future's value was read, or its ref was passed on.
  };
  std::atomic<Use> use = Use::none;

 protected:
  Producer* producer_ = nullptr;
  std::uint64_t request_id_ = 0;
  const char* method_ = "a value";

 private:
  void settle();

  Value value_;
  std::unique_ptr<const Failure> failure_;
  std::list<Action> waiters_;
  std::atomic<bool> settled_ = false;
};

/// Cancels a future that the caller has stopped waiting for. Does nothing if the future is marked
/// as shared, or is referenced by anything but the caller and the future's producer. The event
/// loop's lock must be held.
inline void abandon(const FuturePtr& future) {
  if (future->nature != Future::Nature::shared && future.use_count() == 2) future->cancel();
}

/// Returns whether every ref inside `value` has settled. Only such a "ready" value can be sent.
bool is_ready(const Value& value);
/// Runs `action` once every ref inside `value` has settled, or immediately if all have.
void when_ready(const Value& value, Action action);

}  // namespace rlrun::refs
