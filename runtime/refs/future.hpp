// What a ref points to.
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

/// Larger values go through the store.
inline constexpr std::size_t kMaxInlineBytes = std::size_t{64} << 10U;

/// An encoded C++ value.
struct Value {
  std::string bytes{};
  HoldPtr object{};               ///< Where the bytes are instead, if they are many.
  std::vector<FuturePtr> refs{};  ///< The bytes name these by index.
};

/// Whatever is to settle a future.
class Promise {
 public:
  virtual ~Promise() = default;
  /// Such as "trainer/0 (needs 1 gpus; node2 has 0 free)".
  [[nodiscard]] virtual std::string describe() const = 0;
  /// The future for which it was given `request_id` has been cancelled.
  virtual void on_cancelled(std::uint64_t /*ticket*/) {}
};

/// Settles once, under the process's lock. From then on any thread may read it without that lock.
class Future {
 public:
  Future() = default;
  explicit Future(Value value) : settled_(true), value_(std::move(value)) {}
  /// `promise` and `method` must last until it settles.
  Future(Promise& promise, const std::string& method) : promise_(&promise), method_(&method) {}

  [[nodiscard]] bool settled() const { return settled_.load(std::memory_order_acquire); }
  [[nodiscard]] const Value& value() const { return value_; }
  /// Null unless it has failed.
  [[nodiscard]] const Failure* failure() const { return failure_.get(); }
  /// What a future that has not settled waits for.
  [[nodiscard]] std::string describe() const;

  /// How many futures of this process have failed: a waiter for many looks only when it changes.
  static std::uint64_t failures();

  /// These three do nothing once it has settled.
  void resolve(Value value);
  void fail(Failure failure);
  void cancel();
  /// `promise` is now the one to settle it.
  void pass_to(Promise& promise, std::uint64_t request_id = 0) {
    promise_ = &promise;
    request_id_ = request_id;
  }
  /// Only before it settles.
  void on_settled(Action action) { waiters_.push_back(std::move(action)); }

  /// Set when the ref first travels, so that it equals its copies in other processes.
  std::atomic<RefId> id{};

 private:
  void settle();

  std::atomic<bool> settled_ = false;
  Value value_;
  std::unique_ptr<const Failure> failure_;
  Promise* promise_ = nullptr;
  std::uint64_t request_id_ = 0;
  const std::string* method_ = nullptr;
  std::vector<Action> waiters_;
};

/// Whether every ref inside `value` has settled, which it must before the value can travel.
bool is_ready(const Value& value);
/// Runs `action` when that is so, at once if it is now.
void when_ready(const Value& value, Action action);

}  // namespace rlrun::refs
