// Futures, the shared state behind refs, and the values that they resolve to.
#pragma once

#include <atomic>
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

/// An encoded C++ value.
struct Value {
  std::string bytes{};
  HoldPtr object{};               ///< The stored object that replaces `bytes` for a large value.
  std::vector<FuturePtr> refs{};  ///< The refs inside the value, which the bytes refer to by index.
};

/// The producer that is responsible for settling a future, such as an `ActorSubmitter` or a `Pool`.
class Producer {
 public:
  virtual ~Producer() = default;
  /// Describes the producer, such as "trainer/0 (needs 1 gpus; node2 has 0 free)".
  [[nodiscard]] virtual std::string describe() const = 0;
  /// Called when the future that was passed to this producer with `request_id` is cancelled.
  virtual void on_cancelled(std::uint64_t /*request_id*/) {}
};

/// The eventual value or failure behind a ref. It settles once, under the process's lock. From then
/// on any thread may read it without that lock.
class Future {
 public:
  Future() = default;
  explicit Future(Value value) : settled_(true), value_(std::move(value)) {}
  /// Makes a pending future. `producer` and `method` must stay alive until it settles.
  Future(Producer& producer, const std::string& method) : producer_(&producer), method_(&method) {}

  [[nodiscard]] bool settled() const { return settled_.load(std::memory_order_acquire); }
  [[nodiscard]] const Value& value() const { return value_; }
  /// Returns the failure, or null unless the future has failed.
  [[nodiscard]] const Failure* failure() const { return failure_.get(); }
  /// Describes what a pending future is waiting for.
  [[nodiscard]] std::string describe() const;

  /// Returns how many futures of this process have failed. A thread that waits for many futures
  /// scans them for a failure only when this changes.
  static std::uint64_t failures();

  /// These three settle the future, and do nothing if it has already settled.
  void resolve(Value value);
  void fail(Failure failure);
  void cancel();
  /// Makes `producer` responsible for settling the future.
  void pass_to(Producer& producer, std::uint64_t request_id = 0) {
    producer_ = &producer;
    request_id_ = request_id;
  }
  /// Runs `action` when the future settles. Call this only while it is pending.
  void on_settled(Action action) { waiters_.push_back(std::move(action)); }

  /// The ref's id, assigned when the ref is first sent. Copies of the ref in other processes have
  /// the same id, so they compare equal.
  std::atomic<RefId> id{};

 private:
  void settle();

  std::atomic<bool> settled_ = false;
  Value value_;
  std::unique_ptr<const Failure> failure_;
  Producer* producer_ = nullptr;
  std::uint64_t request_id_ = 0;
  const std::string* method_ = nullptr;
  std::vector<Action> waiters_;
};

/// Returns whether every ref inside `value` has settled. Only such a "ready" value can be sent.
bool is_ready(const Value& value);
/// Runs `action` once `value` is ready, or immediately if it already is.
void when_ready(const Value& value, Action action);

}  // namespace rlrun::refs
