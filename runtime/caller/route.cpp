#include "runtime/caller/route.hpp"

#include <fmt/format.h>

#include <ranges>

#include "runtime/caller/pool.hpp"
#include "runtime/refs/travel.hpp"

namespace rlrun::caller {
namespace {

constexpr int kDeathsToGiveUp = 3;
/// A recalled worker works this long first, so that pools which take turns do not only start
/// workers.
constexpr std::chrono::milliseconds kLeastLease{200};

}  // namespace

Route::Route(Context& context, ActorId actor, std::string name)
    : context_(context), actor_(actor), name_(std::move(name)) {}

std::string Route::describe() const {
  if (awaits_arguments_) return name_ + " (a call to it waits for an argument)";
  if (link_state_ == Link::broken) return name_ + " (the link to it is broken)";
  if (state_.address) return name_;
  return fmt::format("{} ({})", name_,
                     state_.waits_for.empty() ? "it is starting" : state_.waits_for);
}

std::optional<int> Route::incarnation() const {
  if (!state_.address || next_state_) return std::nullopt;
  return state_.incarnation;
}

bool Route::is_free() const {
  if (!incarnation() || link_state_ == Link::broken ||
      sent_.size() + queued_.size() >= state_.concurrency) {
    return false;
  }
  return !state_.recalled || last_request_ == 0 || context_.io.now() - first_call_ < kLeastLease;
}

void Route::retire(Action done) {
  retired_ = true;
  on_drained_ = std::move(done);
  pump();
}

void Route::on_cancelled(std::uint64_t ticket) {
  if (!sent_.contains(ticket)) return pump();
  link::ReplyTo{link_, ticket}.answer(context_.io,
                                      [](wire::Builder message) { message.setCancel(); });
}

void Route::submit(Call call) {
  if (retired_) {
    return call.result->fail({Failure::Kind::actor_died, name_ + " left its group in a resize"});
  }
  call.result->pass_to(*this);
  weight_ += call.weight();
  if (queued_.empty() && dispatch(call)) return;
  queued_.push_back(std::move(call));
}

void Route::pump() {
  // Off the queue first: failing a call can make a pool submit another one here.
  while (!queued_.empty()) {
    Call call = std::move(queued_.front());
    queued_.pop_front();
    if (!dispatch(call)) return queued_.push_front(std::move(call));
  }
  if (on_drained_ && sent_.empty()) std::exchange(on_drained_, nullptr)();
  if (pool_ != nullptr && (sent_.empty() || is_free())) pool_->dispatch();
}

bool Route::dispatch(Call& call) {
  if (call.result->settled()) {
    // It was cancelled. If it was waiting for an argument, the next call is not.
    weight_ -= call.weight();
    awaits_arguments_ = false;
    return true;
  }
  const bool outlived =
      call.incarnation != Call::kAnyIncarnation && call.incarnation < state_.incarnation;
  if (state_.end || outlived) {
    fail(call, state_.end.value_or(restarted()));
    return true;
  }
  if (!refs::is_ready(call.arguments)) {
    if (std::exchange(awaits_arguments_, true)) return false;
    refs::when_ready(call.arguments, [self = shared_from_this()] {
      self->awaits_arguments_ = false;
      self->pump();
    });
    return false;
  }
  if (const auto obstacle = call.obstacle()) {
    fail(call, *obstacle);
    return true;
  }
  if (!state_.address || next_state_ || link_state_ == Link::broken ||
      call.incarnation > state_.incarnation) {
    return false;
  }
  if (link_state_ == Link::none) {
    link_ = context_.io.connect(*state_.address, link::worker_target(actor_, state_.incarnation),
                                *this);
    link_state_ = Link::open;
  }
  send(std::move(call));
  return true;
}

void Route::send(Call call) {
  if (last_request_ == 0) first_call_ = context_.io.now();
  context_.io.send(link_, [&](wire::Builder message) {
    message.setRequest(++last_request_);
    auto body = message.initCall();
    body.setMethod(call.method->id);
    body.setSignature(call.method->signature_hash);
    body.setAttempt(call.attempt++);
    refs::write(body.initArguments(), call.arguments, context_.ids);
  });
  call.result->pass_to(*this, last_request_);
  sent_.emplace_hint(sent_.end(), last_request_, std::move(call));
}

void Route::fail(const Call& call, const Failure& why) {
  weight_ -= call.weight();
  call.result->fail(why);
}

void Route::on_message(LinkId link, wire::Reader message) {
  const std::uint64_t request = message.getRequest();
  const auto found = sent_.find(request);
  if (found == sent_.end()) return;
  // Read before the call is taken off: if the answer is malformed, it stays unanswered.
  refs::Value value;
  std::optional<Failure> failure;
  if (message.isValue()) {
    value = refs::read(message.getValue(), context_.holds);
  } else if (message.isOtherSignature()) {
    const Method& method = *found->second.method;
    failure = {.text =
                   fmt::format("{} is {} in this program, but {} in {}", method.name,
                               method.signature, wire::read(message.getOtherSignature()), name_)};
  } else if (message.isFailure()) {
    failure = wire::read(message.getFailure());
  }

  const auto answered = sent_.extract(found);
  const Call& call = answered.mapped();
  weight_ -= call.weight();
  if (failure) {
    call.result->fail(*failure);
  } else if (refs::has_objects(value)) {
    context_.holds.when_recorded(
        [self = shared_from_this(), link, request, value, result = call.result] {
          link::ReplyTo{link, request}.answer(self->context_.io,
                                              [](wire::Builder held) { held.setResultHeld(); });
          result->resolve(value);
        });
  } else {
    call.result->resolve(std::move(value));
  }
  if (pool_ != nullptr || on_drained_) pump();
}

void Route::on_closed(LinkId link, const Failure& why) {
  link_state_ = Link::broken;
  if (next_state_) return adopt(*std::exchange(next_state_, std::nullopt));
  if (context_.patience == Duration::zero()) return;
  context_.io.after(context_.patience, [weak = weak_from_this(), link, why] {
    const auto self = weak.lock();
    if (self && self->link_ == link && self->link_state_ == Link::broken) self->give_up(why);
  });
}

void Route::give_up(const Failure& why) {
  const Failure unreachable{Failure::Kind::unreachable,
                            fmt::format("{} is alive, but cannot be reached: {}", name_, why.text)};
  const auto queued = std::exchange(queued_, {});
  for (const auto& [request, call] : std::exchange(sent_, {})) fail(call, unreachable);
  for (const Call& call : queued) fail(call, unreachable);
  link_state_ = Link::none;
  pump();
}

void Route::on_state(wire::ActorState::Reader state) {
  State next{.incarnation = state.getIncarnation(),
             .last_death = wire::read(state.getLastDeath()),
             .waits_for = wire::read(state.getWaitsFor()),
             .died_first = state.getDiedFirst(),
             .retry = state.getRetry(),
             .concurrency = static_cast<std::size_t>(state.getConcurrency()),
             .recalled = state.getRecalled()};
  if (state.getPhase() == wire::ActorState::Phase::ALIVE) {
    next.address = wire::read(state.getAddress());
  }
  if (state.getPhase() == wire::ActorState::Phase::DEAD) {
    next.end = {Failure::Kind::actor_died,
                state.hasName() ? next.last_death : name_ + " " + next.last_death};
  }
  learn(std::move(next));
}

void Route::on_end(const Failure& why) {
  learn({.incarnation = state_.incarnation, .end = why, .last_death = why.text});
}

void Route::learn(State state) {
  if (state_.end || (next_state_ && next_state_->end)) return;
  if (link_state_ == Link::open && (state.end || state.incarnation > state_.incarnation)) {
    next_state_ = std::move(state);
    context_.io.close(link_);
  } else {
    adopt(std::move(state));
  }
}

void Route::adopt(State state) {
  const bool died = state.end || state.incarnation > state_.incarnation;
  state_ = std::move(state);
  was_alive_ |= state_.address.has_value();
  if (!died) return pump();

  auto unanswered = std::exchange(sent_, {});
  link_state_ = Link::none;
  // Calls start in order, so of ours only the oldest can have been running.
  for (auto& [request, call] :
       unanswered | std::views::take(state_.died_first ? state_.concurrency : 0)) {
    ++call.deaths;
  }
  std::vector<Call> others;
  for (auto& [request, call] : unanswered | std::views::reverse) {
    if (call.pool == nullptr && state_.retry && call.deaths < kDeathsToGiveUp) {
      queued_.push_front(std::move(call));
    } else {
      others.push_back(std::move(call));
    }
  }
  for (Call& call : others) {
    Failure why = state_.end.value_or(restarted());
    const bool hopeless = state_.retry && call.deaths >= kDeathsToGiveUp;
    if (hopeless) {
      why.text = fmt::format("{} was running at {} deaths and is not sent again; the last: {}",
                             call.method->name, call.deaths, state_.last_death);
    }
    if (call.pool != nullptr && !hopeless && call.pool->retries(call, *this)) {
      weight_ -= call.weight();
      call.pool->take_back(std::move(call));
    } else {
      fail(call, why);
    }
  }
  pump();
}

Failure Route::restarted() const { return {Failure::Kind::restarted, state_.last_death}; }

}  // namespace rlrun::caller
