#include "runtime/coroutines/wait.hpp"

#include <algorithm>

namespace rlrun::coroutines {

std::string Strand::describe() const {
  if (has_turn_) return "";
  if (waits_.empty()) return "its turn";
  // Prefer to describe a cancellable wait. A wait that cannot be cancelled is usually just a
  // `when_all` that waits for its child coroutines, which tells the user little.
  const auto found = std::ranges::find_if(waits_, &Wait::is_interruptible);
  return (found != waits_.end() ? *found : waits_.front())->describe();
}

bool Wait::is_met(const Terms& terms) {
  bool has_all = true;
  for (const refs::FuturePtr& future : terms.futures) {
    if (!future->settled()) {
      has_all = false;
    } else if (terms.takes_any || future->failure() != nullptr) {
      return true;
    }
  }
  return has_all;
}

void Wait::begin() {
  CancelScope* scope = terms_.is_interruptible ? continuation_.scope : nullptr;
  if (scope != nullptr && scope->is_cancelled()) return finish(End::cancelled);
  if (is_met(terms_)) return finish(End::settled);
  waiters_.resize(terms_.futures.size());
  for (std::size_t index = 0; index < waiters_.size(); ++index) {
    refs::Future& future = *terms_.futures[index];
    if (future.settled()) continue;
    ++pending_;
    waiters_[index] = future.on_settled([this, &future] { on_settled(future); });
  }
  if (scope != nullptr) {
    listener_ = scope->on_cancel([this] {
      listener_.reset();
      finish(End::cancelled);
    });
  }
  timer_ = timers_.at(terms_.deadline, [this] { finish(End::timed_out); });
  entry_ = strand_.waits_.insert(strand_.waits_.end(), this);
}

void Wait::on_settled(const refs::Future& future) {
  // Ignore a callback that runs after the wait has ended. That happens when the awaited futures
  // depend on each other: several of them can then complete before any of their callbacks runs.
  if (end_ != End::none) return;
  if (--pending_ == 0 || terms_.takes_any || future.failure() != nullptr) finish(End::settled);
}

void Wait::unregister() {
  if (waiters_.empty()) return;
  for (std::size_t index = 0; index < waiters_.size(); ++index) {
    if (!terms_.futures[index]->settled()) terms_.futures[index]->forget(waiters_[index]);
  }
  if (listener_) continuation_.scope->forget(*listener_);
  timers_.cancel(timer_);
  strand_.waits_.erase(entry_);
}

void Wait::finish(End end) {
  end_ = end;
  unregister();
  for (const refs::FuturePtr& future : terms_.futures) {
    if (end == End::settled) break;
    if (future->use == refs::Future::Use::none) future->use = refs::Future::Use::given_up;
    if (end == End::cancelled || future->nature == refs::Future::Nature::wait)
      refs::abandon(future);
  }
  on_end();
}

std::string Wait::describe() const {
  const auto found = std::ranges::find_if_not(terms_.futures, &refs::Future::settled);
  return found != terms_.futures.end() ? (*found)->describe() : "its turn";
}

}  // namespace rlrun::coroutines
