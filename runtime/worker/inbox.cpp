#include "runtime/worker/inbox.hpp"

#include <fmt/format.h>

#include "runtime/refs/value_wire.hpp"

namespace rlrun::worker {

void Inbox::on_message(LinkId link, wire::Reader message) {
  const auto id = answers_.admit(link, message);
  if (message.isCancel()) cancel({answers_.sessions().behind(link), message.getRequest()});
  if (message.isIntroduction() && overdue_ > 0) tell_whether_stuck();
  if (!id || !message.isCall()) return;
  const auto call = message.getCall();
  const std::uint64_t position = taken_ + calls_.size();
  calls_.push_back({*id, call.getMethod(), call.getSignature(), call.getAttempt(),
                    refs::read(call.getArguments(), holds_)});
  if (refs::has_objects(calls_.back().arguments)) {
    unrecorded_.insert(position);
    holds_.when_recorded([this, position] { unrecorded_.erase(position); });
  }
}

void Inbox::cancel(CallId call) {
  cancelled_.insert(call);
  for (Runner& runner : runners_) {
    if (runner.call == call) runner.cancelled = true;
  }
}

std::optional<IncomingCall> Inbox::take(Runner& runner) {
  IncomingCall call = std::move(calls_.front());
  calls_.pop_front();
  ++taken_;
  const bool cancelled = cancelled_.erase(call.id) == 1;
  // Any remaining cancellations came too late: their calls had already been taken.
  if (calls_.empty()) cancelled_.clear();
  if (cancelled || refs::has_missed(call.arguments)) {
    answers_.answer(call.id, cancelled ? Failure{Failure::Kind::cancelled, "it was cancelled"}
                                       : Failure{Failure::Kind::object_lost,
                                                 "an argument was freed before the call arrived"});
    return std::nullopt;
  }
  runner.running = runner.call = call.id;
  runner.cancelled.store(false, std::memory_order_relaxed);
  if (spec_.call_limit != Duration::zero()) {
    runner.deadline = later(io_.now(), spec_.call_limit);
    set_alarm(runner.deadline);
  }
  return call;
}

void Inbox::finish(Runner& runner) {
  runner.running = {};
  runner.deadline = kNever;
  if (runner.overdue && --overdue_ == 0) tell_whether_stuck();
}

void Inbox::answer(Runner& runner, refs::Outcome outcome) {
  const CallId call = std::exchange(runner.call, {});
  if (!std::exchange(runner.overdue, false)) answer_when_ready(call, std::move(outcome));
}

void Inbox::answer_when_ready(CallId call, refs::Outcome outcome) {
  if (const auto* result = std::get_if<refs::Value>(&outcome)) {
    if (!refs::is_ready(*result)) {
      return refs::when_ready(*result, [this, call, outcome] { answer_when_ready(call, outcome); });
    }
    if (const auto excess = refs::exceeds_limits(*result, wire::kMaxCallBytes)) outcome = *excess;
  }
  answers_.answer(call, std::move(outcome));
}

void Inbox::set_alarm(TimePoint when) {
  if (when >= alarm_) return;
  alarm_ = when;
  io_.after(when - io_.now(), [this] { check_limits(); });
}

void Inbox::check_limits() {
  const TimePoint now = io_.now();
  if (now < alarm_) return;
  alarm_ = kNever;
  for (Runner& runner : runners_) {
    if (runner.deadline > now) {
      set_alarm(runner.deadline);
      continue;
    }
    const std::string passed =
        fmt::format("passed its call_limit of {:g} s", in_seconds(spec_.call_limit));
    if (std::exchange(runner.overdue, true)) {
      runner.deadline = kNever;
      spec_.on_stuck(fmt::format("was killed: {} {} and did not stop", runner.method, passed));
      continue;
    }
    if (++overdue_ == 1) tell_whether_stuck();
    answers_.answer(runner.call,
                    Failure{Failure::Kind::overdue,
                            fmt::format("{} in {} {}", runner.method, spec_.title, passed)});
    runner.cancelled = true;
    runner.deadline = now + kTimeToObey;
    set_alarm(runner.deadline);
  }
}

void Inbox::tell_whether_stuck() {
  answers_.tell_all([&](wire::Builder message) { message.setStuck(overdue_ > 0); });
}

}  // namespace rlrun::worker
