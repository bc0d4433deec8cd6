#include "runtime/worker/inbox.hpp"

#include "runtime/refs/travel.hpp"

namespace rlrun::worker {

void Inbox::on_message(LinkId link, wire::Reader message) {
  auto& lent = lent_[link];
  if (message.isResultHeld()) lent.erase(message.getRequest());
  if (message.isCancel()) cancel({link, message.getRequest()});
  if (!message.isCall()) return;

  const auto call = message.getCall();
  const std::uint64_t position = taken_ + calls_.size();
  calls_.push_back({{link, message.getRequest()},
                    call.getMethod(),
                    call.getSignature(),
                    call.getAttempt(),
                    refs::read(call.getArguments(), holds_)});
  if (refs::has_objects(calls_.back().arguments)) {
    unrecorded_.insert(position);
    holds_.when_recorded([this, position] { unrecorded_.erase(position); });
  }
}

void Inbox::on_closed(LinkId link, const Failure& /*why*/) {
  lent_.erase(link);
  last_taken_.erase(link);
}

void Inbox::cancel(const link::ReplyTo& call) {
  if (call.request > last_taken_[call.link]) cancelled_.emplace(call.link, call.request);
  for (Runner& runner : runners_) {
    if (runner.call.link == call.link && runner.call.request == call.request) {
      runner.cancelled = true;
    }
  }
}

std::optional<IncomingCall> Inbox::take(Runner& runner) {
  IncomingCall call = std::move(calls_.front());
  calls_.pop_front();
  ++taken_;
  if (lent_.contains(call.caller.link)) last_taken_[call.caller.link] = call.caller.request;
  if (cancelled_.erase({call.caller.link, call.caller.request}) == 1) {
    call.caller.fail(links_, {Failure::Kind::cancelled, "it was cancelled"});
    return std::nullopt;
  }
  runner.call = call.caller;
  runner.cancelled.store(false, std::memory_order_relaxed);
  return call;
}

void Inbox::answer(const link::ReplyTo& caller, refs::Value result) {
  if (!refs::is_ready(result)) {
    return refs::when_ready(result, [this, caller, result] { answer(caller, result); });
  }
  if (const auto excess = refs::exceeds_limits(result, wire::kMaxCallBytes)) {
    return caller.fail(links_, *excess);
  }
  caller.answer(links_,
                [&](wire::Builder message) { refs::write(message.initValue(), result, ids_); });
  if (!refs::has_objects(result)) return;
  if (const auto open = lent_.find(caller.link); open != lent_.end()) {
    open->second.emplace(caller.request, std::move(result));
  }
}

}  // namespace rlrun::worker
