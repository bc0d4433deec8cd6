#include "runtime/caller/pool.hpp"

#include <algorithm>

namespace rlrun::caller {

void Pool::add_member(std::shared_ptr<ActorSubmitter> member) {
  member->report_to(this);
  members_.push_back(std::move(member));
}

void Pool::set_members(std::vector<std::shared_ptr<ActorSubmitter>> members) {
  members_ = std::move(members);
  for (const auto& member : members_) member->report_to(this);
  dispatch();
}

void Pool::submit(Call call) {
  call.pool = this;
  weight_ += call.weight();
  if (refs::is_ready(call.arguments)) return enqueue(std::move(call));
  const auto waiting = std::make_shared<Call>(std::move(call));
  refs::when_ready(waiting->arguments, [this, waiting] { enqueue(std::move(*waiting)); });
}

void Pool::enqueue(Call call) {
  if (const auto obstacle = call.obstacle()) {
    weight_ -= call.weight();
    return call.result->fail(*obstacle);
  }
  if (Pool& other = pool_for(call); &other != this) {
    weight_ -= call.weight();
    call.result->pass_to(other);
    return other.submit(std::move(call));
  }
  const auto place =
      call.is_urgent ? std::ranges::find(ready_, false, &Call::is_urgent) : ready_.end();
  ready_.insert(place, std::move(call));
  dispatch();
}

bool Pool::retries(const Call& /*call*/, const ActorSubmitter& member) const {
  return member.retries();
}

void Pool::take_back(Call call) {
  weight_ += call.weight();
  call.result->pass_to(*this);
  ready_.push_front(std::move(call));
  dispatch();
}

ActorSubmitter* Pool::choose_member(Method::Kind kind) {
  // Choose round-robin, so that all of the pool's actors are used even when one could keep up
  // alone.
  for (std::size_t left = members_.size(); left > 0; --left) {
    ActorSubmitter& member = *members_[next_member_++ % members_.size()];
    if (!member.is_free_for(kind)) continue;
    // An actor accepts thousands of coroutine calls at once, so plain round-robin would give a slow
    // actor as many as a fast one. Prefer the next actor if it has fewer unanswered calls.
    ActorSubmitter& next = *members_[next_member_ % members_.size()];
    const bool yields = kind != Method::Kind::plain && next.unanswered() < member.unanswered() &&
                        next.is_free_for(kind);
    return yields ? &next : &member;
  }
  return nullptr;
}

void Pool::dispatch() {
  while (!ready_.empty()) {
    ActorSubmitter* member = choose_member(ready_.front().method->kind);
    if (member == nullptr) break;
    Call call = std::move(ready_.front());
    ready_.pop_front();
    weight_ -= call.weight();
    if (!call.result->settled()) member->submit(std::move(call));
  }
  after_dispatch();
}

void Pool::after_dispatch() {
  const auto ended = [](const auto& member) { return member->end().has_value(); };
  if (ready_.empty() || !std::ranges::all_of(members_, ended)) return;
  fail_ready_calls(members_.front()->end().value_or(Failure{}));
}

void Pool::fail_ready_calls(const Failure& why) {
  for (const Call& call : std::exchange(ready_, {})) {
    weight_ -= call.weight();
    call.result->fail(why);
  }
}

std::string Pool::describe() const {
  const auto alive = [](const auto& member) { return member->incarnation().has_value(); };
  if (members_.empty() || std::ranges::any_of(members_, alive)) return name_;
  return members_.front()->describe();
}

}  // namespace rlrun::caller
