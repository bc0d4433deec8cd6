#include "runtime/refs/future.hpp"

#include <fmt/format.h>

#include <unordered_set>
#include <utility>

namespace rlrun::refs {
namespace {

/// Returns the unresolved futures that are nested in `value`, at any depth. One search is enough:
/// the results of those futures never contain further unresolved futures.
std::vector<Future*> pending_in(const Value& value) {
  std::vector<Future*> pending;
  std::vector<const Value*> unvisited{&value};
  std::unordered_set<const Future*> seen;
  while (!unvisited.empty()) {
    const Value* next = unvisited.back();
    unvisited.pop_back();
    for (const FuturePtr& ref : next->refs) {
      if (!ref->settled()) {
        pending.push_back(ref.get());
      } else if (!ref->value().refs.empty() && seen.insert(ref.get()).second) {
        unvisited.push_back(&ref->value());
      }
    }
  }
  return pending;
}

std::atomic<std::uint64_t> failure_count = 0;

}  // namespace

std::uint64_t Future::failures() { return failure_count.load(std::memory_order_relaxed); }

FuturePtr Future::pending(const char* label) {
  auto future = std::make_shared<Future>();
  future->method_ = label;
  return future;
}

std::string Future::describe() const {
  const std::string producer = producer_ != nullptr ? producer_->describe() : "";
  return producer.empty() ? method_ : fmt::format("{} on {}", method_, producer);
}

void Future::resolve(Value value) {
  if (settled()) return;
  value_ = std::move(value);
  settle();
}

void Future::cancel() {
  if (settled()) return;
  fail({Failure::Kind::cancelled, fmt::format("{} was cancelled", method_)});
  if (producer_ != nullptr) producer_->on_cancelled(request_id_);
}

void Future::fail(Failure failure) {
  if (settled()) return;
  failure_ = std::make_unique<const Failure>(std::move(failure));
  failure_count.fetch_add(1, std::memory_order_relaxed);
  settle();
}

void Future::settle() {
  settled_.store(true, std::memory_order_release);
  if (waiters_.empty()) return;
  // A failure can cascade down an arbitrarily long chain of dependent calls. To avoid recursion, a
  // nested `settle` appends its callbacks to the queue of the outermost one.
  thread_local std::list<Action>* cascade = nullptr;
  if (cascade != nullptr) return cascade->splice(cascade->end(), waiters_);
  std::list<Action> due = std::exchange(waiters_, {});
  std::exception_ptr first_error;
  for (cascade = &due; !due.empty(); due.pop_front()) {
    try {
      due.front()();
    } catch (...) {
      if (!first_error) first_error = std::current_exception();
    }
  }
  cascade = nullptr;
  if (first_error) std::rethrow_exception(first_error);
}

bool is_ready(const Value& value) { return value.refs.empty() || pending_in(value).empty(); }

void when_ready(const Value& value, Action action) {
  const std::vector<Future*> pending = pending_in(value);
  if (pending.empty()) return action();
  const Action one_less = countdown(pending.size(), std::move(action));
  for (Future* future : pending) future->on_settled(one_less);
}

}  // namespace rlrun::refs
