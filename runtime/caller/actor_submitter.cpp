#include "runtime/caller/actor_submitter.hpp"

#include <fmt/format.h>

#include <ranges>

#include "runtime/caller/pool.hpp"
#include "runtime/refs/value_wire.hpp"
#include "runtime/wire/unsent_answers.hpp"

namespace rlrun::caller {
namespace {

constexpr int kDeathsToGiveUp = 3;
/// The minimum time, from its first call, for which a caller keeps using a task worker, even if the
/// head asks for the worker's resources back. Without it, callers that compete for resources would
/// spend all their time starting workers.
constexpr std::chrono::milliseconds kLeastLease{200};

}  // namespace

ActorSubmitter::ActorSubmitter(Context& context, ActorId actor, std::string name)
    : context_(context), actor_(actor), name_(std::move(name)) {}

std::string ActorSubmitter::describe() const {
  if (awaits_arguments_) return name_ + " (a call to it waits for an argument)";
  if (connection_.state() == ActorConnection::State::broken)
    return name_ + " (the link to it is broken)";
  if (state_.address) return name_;
  return fmt::format("{} ({})", name_,
                     state_.waits_for.empty() ? "it is starting" : state_.waits_for);
}

std::optional<int> ActorSubmitter::incarnation() const {
  if (!state_.address || next_state_) return std::nullopt;
  return state_.incarnation;
}

bool ActorSubmitter::takes_calls() const {
  return incarnation() && connection_.state() != ActorConnection::State::broken && !stuck_;
}

bool ActorSubmitter::is_free_for(Method::Kind kind) const {
  if (!takes_calls() || unanswered() >= state_.max_open_calls) return false;
  if (kind == Method::Kind::plain && plain_calls_ >= state_.concurrency) return false;
  return !state_.recalled || last_request_ == 0 || context_.io.now() - first_call_ < kLeastLease;
}

void ActorSubmitter::retire(Action done) {
  retired_ = true;
  on_drained_ = std::move(done);
  pump();
}

void ActorSubmitter::await_end(refs::FuturePtr result) {
  awaiting_end_.push_back(std::move(result));
  pump();
}

void ActorSubmitter::await_alive(refs::FuturePtr result) {
  std::erase_if(awaiting_life_, [](const auto& earlier) { return earlier->settled(); });
  awaiting_life_.push_back(std::move(result));
  pump();
}

void ActorSubmitter::on_cancelled(std::uint64_t request_id) {
  sent_.contains(request_id) ? connection_.cancel(request_id) : pump();
}

void ActorSubmitter::on_consumed(std::uint64_t request_id, std::uint64_t count) {
  if (sent_.contains(request_id)) connection_.report_consumed(request_id, count);
}

void ActorSubmitter::count_in(const Call& call) {
  weight_ += call.weight();
  if (call.method->kind == Method::Kind::plain) ++plain_calls_;
}

void ActorSubmitter::count_out(const Call& call) {
  weight_ -= call.weight();
  if (call.method->kind == Method::Kind::plain) --plain_calls_;
}

void ActorSubmitter::submit(Call call) {
  if (retired_) {
    return call.result->fail({Failure::Kind::actor_died, name_ + " left its group in a resize"});
  }
  call.result->pass_to(*this);
  count_in(call);
  if (queued_.empty() && dispatch(call)) return;
  queued_.push_back(std::move(call));
}

void ActorSubmitter::pump() {
  // Pop each call before dispatching it. If the call fails, the failure handler of a load-balancing
  // actor pool may push another call onto this queue while the loop is running.
  while (!queued_.empty()) {
    Call call = std::move(queued_.front());
    queued_.pop_front();
    if (!dispatch(call)) return queued_.push_front(std::move(call));
  }
  if (state_.end) {
    for (const refs::FuturePtr& result : std::exchange(awaiting_end_, {})) {
      state_.finished ? result->resolve({}) : result->fail(*state_.end);
    }
  }
  if (!awaiting_life_.empty() && (state_.end || incarnation())) {
    for (const refs::FuturePtr& result : std::exchange(awaiting_life_, {})) {
      state_.end ? result->fail(*state_.end) : result->resolve({});
    }
  }
  if (on_drained_ && sent_.empty()) std::exchange(on_drained_, nullptr)();
  if (pool_ != nullptr && (sent_.empty() || is_free_for(Method::Kind::coroutine))) {
    pool_->dispatch();
  }
}

bool ActorSubmitter::dispatch(Call& call) {
  if (call.result->settled()) {
    // The call was cancelled. Stop waiting for its arguments, so that the next call can be sent.
    fail(call, {});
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
  if (!takes_calls() || call.incarnation > state_.incarnation) return false;
  send(std::move(call));
  return true;
}

void ActorSubmitter::send(Call call) {
  if (last_request_ == 0) first_call_ = context_.io.now();
  if (call.request == 0) call.request = ++last_request_;
  call.result->pass_to(*this, call.request);
  const Call& sent = sent_.emplace_hint(sent_.end(), call.request, std::move(call))->second;
  if (connection_.state() == ActorConnection::State::closed && state_.address) {
    connection_.open(*state_.address, link::worker_target(actor_, state_.incarnation),
                     state_.snapshot);
  }
  connection_.send(sent);
}

void ActorSubmitter::fail(const Call& call, const Failure& why) {
  if (call.request != 0) connection_.acknowledge(call.request, 0);
  count_out(call);
  call.result->fail(why);
}

std::vector<std::uint64_t> ActorSubmitter::awaited() const {
  std::vector<std::uint64_t> requests;
  requests.reserve(sent_.size());
  for (const auto& [request, call] : sent_) requests.push_back(request);
  for (const Call& call : queued_) {
    if (call.request != 0) requests.push_back(call.request);
  }
  return requests;
}

void ActorSubmitter::on_message(wire::Reader message) {
  if (message.isStuck()) {
    stuck_ = message.getStuck();
    return pump();
  }
  const std::uint64_t request = message.getRequest();
  const auto found = sent_.find(request);
  if (found == sent_.end()) return connection_.acknowledge_now(request);
  if (found->second.stream() != nullptr) return on_stream_message(found->second, message);
  // Parse the actor's reply before removing the call from the pending calls, so that the call stays
  // pending if the reply is malformed.
  if (message.isValue()) {
    refs::Value value = refs::read(message.getValue(), context_.holds);
    if (refs::has_objects(value)) return record(request, std::move(value));
    connection_.acknowledge(request,
                            value.refs.empty() ? value.bytes.size() : refs::kMaxInlineBytes);
    take_answered(request)->resolve(std::move(value));
  } else {
    const Failure failure = failure_in(message, found->second);
    connection_.acknowledge(request, failure.text.size());
    take_answered(request)->fail(failure);
  }
  if (pool_ != nullptr || on_drained_) pump();
}

Failure ActorSubmitter::failure_in(wire::Reader answer, const Call& call) const {
  Failure failure = wire::read(answer.getFailure());
  if (failure.kind != Failure::Kind::other_signature) return failure;
  return {.text = call.method->contrast_with(failure.text, name_)};
}

void ActorSubmitter::after_recording(const refs::HoldList& holds, Action deliver) {
  const auto delivery = recording_.insert(recording_.end(), {std::move(deliver)});
  context_.holds.when_recorded(holds, [this, self = shared_from_this(), delivery] {
    delivery->is_ready = true;
    while (!recording_.empty() && recording_.front().is_ready) {
      const Action next = std::move(recording_.front().deliver);
      recording_.pop_front();
      next();
    }
    next_state_ ? adopt_if_drained() : pump();
  });
}

void ActorSubmitter::record(std::uint64_t request, refs::Value value) {
  const refs::HoldList holds = refs::holds_in(value);
  after_recording(holds, [this, request, value = std::move(value)] {
    // The answer may refer to an object that has been freed. That happens only if the actor died
    // before our hold on the object was recorded. Leave such a call unanswered, so that
    // it fails or is retried along with the actor's other unanswered calls.
    if (!sent_.contains(request) || refs::has_missed(value)) return;
    connection_.acknowledge_now(request);
    take_answered(request)->resolve(value);
  });
}

void ActorSubmitter::on_stream_message(const Call& call, wire::Reader message) {
  // Keep the stream in order. An earlier item is held back until this process's holds on the
  // objects in it are recorded, so later items and the end marker must wait too.
  if (!message.isItem()) {
    const auto failure =
        message.isFailure() ? std::optional(failure_in(message, call)) : std::nullopt;
    const Action end = [this, request = call.request, failure] {
      if (!sent_.contains(request)) return;
      connection_.acknowledge_now(request);
      failure ? take_answered(request)->fail(*failure) : take_answered(request)->resolve({});
    };
    if (!recording_.empty()) return after_recording({}, end);
    end();
    return pump();
  }
  if (message.getItem().getIndex() != call.stream()->admitted()) return;
  refs::Value item = refs::read(message.getItem().getValue(), context_.holds);
  call.stream()->admit();
  const refs::HoldList holds = refs::holds_in(item);
  if (recording_.empty() && holds.empty()) return call.stream()->add(std::move(item));
  after_recording(holds, [this, result = call.result, request = call.request,
                          item = std::move(item)] {
    if (!refs::has_missed(item)) return static_cast<refs::StreamReader&>(*result).add(item);
    result->fail({Failure::Kind::object_lost, "an item of a stream from " + name_ + " was freed"});
    on_cancelled(request);
  });
}

refs::FuturePtr ActorSubmitter::take_answered(std::uint64_t request) {
  const auto answered = sent_.extract(request);
  count_out(answered.mapped());
  return std::move(answered.mapped().result);
}

void ActorSubmitter::on_broken() {
  stuck_ = false;
  if (next_state_) adopt_if_drained();
}

void ActorSubmitter::on_resumed() {
  for (const auto& [request, call] : sent_) {
    connection_.send(call);
    if (call.has_streamed()) connection_.report_consumed(request, call.stream()->consumed());
    if (call.result->settled()) connection_.cancel(request);
  }
  pump();
}

void ActorSubmitter::on_given_up(const Failure& why) {
  const Failure unreachable{Failure::Kind::unreachable,
                            fmt::format("{} is alive, but cannot be reached: {}", name_, why.text)};
  const auto queued = std::exchange(queued_, {});
  for (const auto& [request, call] : std::exchange(sent_, {})) fail(call, unreachable);
  for (const Call& call : queued) fail(call, unreachable);
  pump();
}

void ActorSubmitter::on_state(wire::ActorState::Reader state) {
  State next{.incarnation = state.getIncarnation(),
             .last_death = wire::read(state.getLastDeath()),
             .waits_for = wire::read(state.getWaitsFor()),
             .blamed = wire::read(state.getBlamed()),
             .blamed_are_overdue = state.getBlamedAreOverdue(),
             .unsent_answers = std::string(wire::view(state.getUnsentAnswers())),
             .retry = state.getRetry(),
             .snapshot = state.getSnapshot(),
             .concurrency = static_cast<std::size_t>(state.getConcurrency()),
             .max_open_calls = static_cast<std::size_t>(state.getMaxOpenCalls()),
             .recalled = state.getRecalled(),
             .endpoint = wire::read(state.getEndpoint()),
             .finished = state.getFinished()};
  if (state.getPhase() == wire::ActorState::Phase::ALIVE) {
    next.address = wire::read(state.getAddress());
  }
  if (state.getPhase() == wire::ActorState::Phase::DEAD) {
    next.end = {Failure::Kind::actor_died,
                state.hasName() ? next.last_death : name_ + " " + next.last_death};
  }
  learn(std::move(next));
}

void ActorSubmitter::on_end(const Failure& why) {
  learn({.incarnation = state_.incarnation, .end = why, .last_death = why.text});
}

void ActorSubmitter::learn(State state) {
  if (state_.end || (next_state_ && next_state_->end)) return;
  if (!state.end && state.incarnation == state_.incarnation) return adopt(std::move(state));
  next_state_ = std::move(state);
  adopt_if_drained();
}

void ActorSubmitter::adopt_if_drained() {
  if (connection_.state() == ActorConnection::State::open) return connection_.drain();
  connection_.close();
  if (!recording_.empty() || !next_state_) return;
  take_unsent_answers(std::exchange(next_state_->unsent_answers, {}));
  state_ = std::move(*next_state_);
  next_state_.reset();
  was_alive_ |= state_.address.has_value();
  after_death(std::exchange(sent_, {}));
  pump();
}

void ActorSubmitter::take_unsent_answers(std::string_view log) {
  // A settled future may submit further calls. They stay queued, since `next_state_` is set.
  for (const auto& [call, bytes] : wire::UnsentAnswers::parse(log)) {
    if (call.caller != context_.client || !sent_.contains(call.request)) continue;
    take_answered(call.request)->resolve({.bytes = std::string(bytes)});
  }
}

void ActorSubmitter::adopt(State state) {
  state_ = std::move(state);
  was_alive_ |= state_.address.has_value();
  pump();
}

void ActorSubmitter::after_death(std::map<std::uint64_t, Call> unanswered) {
  std::vector<Call> overdue;
  for (const CallId& blamed : state_.blamed) {
    const auto found = unanswered.find(blamed.request);
    if (blamed.caller != context_.client || found == unanswered.end()) continue;
    ++found->second.deaths;
    if (state_.blamed_are_overdue) overdue.push_back(std::move(unanswered.extract(found).mapped()));
  }
  std::vector<Call> others;
  for (auto& [request, call] : unanswered | std::views::reverse) {
    ++call.attempt;
    // A load-balanced call normally moves to another actor when its actor dies. If the dead actor
    // will restart from a state snapshot, keep the call there instead: only that snapshot shows
    // whether the call took effect.
    const bool stays = call.pool == nullptr || (state_.snapshot && !state_.end);
    if (stays && state_.retry && call.deaths < kDeathsToGiveUp && !call.has_streamed()) {
      queued_.push_front(std::move(call));
    } else {
      others.push_back(std::move(call));
    }
  }
  for (const Call& call : overdue) {
    fail(call, {Failure::Kind::overdue,
                fmt::format("{} is overdue: {}", call.method->name, state_.last_death)});
  }
  for (Call& call : others) {
    Failure why = state_.end.value_or(restarted());
    const bool gives_up = state_.retry && call.deaths >= kDeathsToGiveUp;
    if (gives_up) {
      why.text = fmt::format("{} was running at {} deaths and is not sent again; the last: {}",
                             call.method->name, call.deaths, state_.last_death);
    }
    if (call.pool != nullptr && !gives_up && !call.has_streamed() &&
        call.pool->retries(call, *this)) {
      count_out(call);
      call.request = 0;
      call.pool->take_back(std::move(call));
    } else {
      fail(call, why);
    }
  }
}

Failure ActorSubmitter::restarted() const { return {Failure::Kind::restarted, state_.last_death}; }

}  // namespace rlrun::caller
