#include "runtime/worker/inbox.hpp"

#include <fmt/format.h>

#include "runtime/refs/value_wire.hpp"

namespace rlrun::worker {
namespace {

std::string passed(Duration call_limit) {
  return fmt::format("passed its call_limit of {:g} s", in_seconds(call_limit));
}

}  // namespace

Inbox::Inbox(link::Io& io, link::RpcClient& directory, refs::Holds& holds, IdSource& ids, Spec spec)
    : io_(io),
      holds_(holds),
      spec_(std::move(spec)),
      answers_(io, directory, ids, spec_.retention) {
  answers_.on_window_changed = std::bind_front(&Inbox::on_window_changed, this);
}

void Inbox::on_message(LinkId link, wire::Reader message) {
  const auto id = answers_.admit(link, message);
  if (message.isCancel()) cancel({answers_.sessions().behind(link), message.getRequest()});
  if (message.isIntroduction() && overdue_ > 0) tell_whether_stuck();
  if (!id || !message.isCall()) return;
  const auto call = message.getCall();
  const std::uint64_t position = taken_ + calls_.size();
  calls_.push_back({*id, call.getMethod(), call.getSignature(), call.getAttempt(),
                    refs::read(call.getArguments(), holds_),
                    std::string(wire::view(call.getDeclaration()))});
  if (refs::has_objects(calls_.back().arguments)) {
    unrecorded_.insert(position);
    holds_.when_recorded(refs::holds_in(calls_.back().arguments),
                         [this, position] { unrecorded_.erase(position); });
  }
}

OpenCall& Inbox::add_open(CallId id) {
  if (spare_) spare_.key() = id;
  OpenCall& call = spare_ ? open_.insert(open_.end(), std::move(spare_))->second : open_[id];
  call.id = id;
  call.scope.reset();
  call.is_overdue = false;
  call.is_stream = false;
  call.reprieves = 0;
  return call;
}

OpenCall* Inbox::find_open(CallId id) {
  const auto found = open_.find(id);
  return found == open_.end() ? nullptr : &found->second;
}

void Inbox::cancel(CallId call) {
  if (OpenCall* open = find_open(call)) return open->scope.cancel();
  cancelled_.insert(call);
  if (cancelled_.size() <= 2 * calls_.size()) return;
  // Most of them are for calls that were answered before their cancellation came.
  std::set<CallId> queued;
  for (const IncomingCall& each : calls_) queued.insert(cancelled_.extract(each.id));
  cancelled_ = std::move(queued);
}

std::optional<IncomingCall> Inbox::take(CallId& slot) {
  IncomingCall call = std::move(calls_.front());
  calls_.pop_front();
  ++taken_;
  const bool cancelled = cancelled_.erase(call.id) == 1;
  if (cancelled || refs::has_missed(call.arguments)) {
    answers_.answer(call.id, cancelled ? Failure{Failure::Kind::cancelled, "it was cancelled"}
                                       : Failure{Failure::Kind::object_lost,
                                                 "an argument was freed before the call arrived"});
    return std::nullopt;
  }
  OpenCall& open = add_open(call.id);
  call.open = &open;
  resume(open, slot);
  if (spec_.call_limit != Duration::zero()) {
    open.timer =
        timers_.at(later(io_.now(), spec_.call_limit), [this, &open] { on_overdue(open); });
  }
  return call;
}

void Inbox::suspend(OpenCall& call) {
  --running_;
  *std::exchange(call.slot, nullptr) = {};
}

void Inbox::resume(OpenCall& call, CallId& slot) {
  ++running_;
  slot = call.id;
  call.slot = &slot;
  if (call.is_overdue && call.timer == Timers::Id{}) demand_end(call);
}

void Inbox::finish(OpenCall& call) {
  suspend(call);
  timers_.cancel(std::exchange(call.timer, {}));
  if (call.is_overdue && --overdue_ == 0) tell_whether_stuck();
}

void Inbox::answer(OpenCall& call, refs::Outcome outcome) {
  call.room.reset();
  spare_ = open_.extract(call.id);
  const OpenCall& closed = spare_.mapped();
  if (!closed.is_overdue) answer_when_ready(closed.id, std::move(outcome));
}

LinkId Inbox::log_unsent(const OpenCall& call, const refs::Outcome& outcome,
                         wire::UnsentAnswers& log) {
  const auto* result = std::get_if<refs::Value>(&outcome);
  const bool is_plain = result != nullptr && !result->object && result->refs.empty();
  if (calls_.empty() || !is_plain || call.is_overdue || call.is_stream) return {};
  const LinkId link = answers_.remote_link_of(call.id.caller);
  return link != LinkId{} && log.add(call.id, result->bytes) ? link : LinkId{};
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

void Inbox::open_stream(OpenCall& call) {
  call.is_stream = true;
  answers_.open_stream(call.id);
  on_window_changed(call.id);
}

refs::FuturePtr Inbox::emit(OpenCall& call, refs::Value item) {
  if (refs::is_ready(item)) {
    const auto failure = send_item(call, std::move(item));
    if (!failure && (call.scope.is_cancelled() || answers_.window_of(call.id)->has_room())) {
      return nullptr;
    }
    call.room = refs::Future::pending("the reader of its stream");
    if (failure) call.room->fail(*failure);
    return call.room;
  }
  refs::FuturePtr room = refs::Future::pending("a ref in an item of its stream");
  refs::when_ready(item, [this, id = call.id, item, room] {
    OpenCall* open = find_open(id);
    if (open == nullptr) return;
    if (const auto failure = send_item(*open, item)) return room->fail(*failure);
    open->room = room;
    on_window_changed(id);
  });
  return room;
}

std::optional<Failure> Inbox::send_item(OpenCall& call, refs::Value item) {
  if (call.scope.is_cancelled()) return std::nullopt;
  auto excess = refs::exceeds_limits(item, wire::kMaxCallBytes);
  if (!excess) answers_.send_item(call.id, std::move(item));
  return excess;
}

void Inbox::on_window_changed(CallId id) {
  OpenCall* call = find_open(id);
  if (call == nullptr) return;
  const refs::StreamWindow* window = answers_.window_of(id);
  if (window == nullptr) return call->scope.cancel();
  if (call->room && window->has_room()) std::exchange(call->room, nullptr)->resolve({});
}

void Inbox::on_overdue(OpenCall& call) {
  call.is_overdue = true;
  call.timer = {};
  if (++overdue_ == 1) tell_whether_stuck();
  answers_.answer(
      call.id, Failure{Failure::Kind::overdue, fmt::format("{} in {} {}", call.method, spec_.title,
                                                           passed(spec_.call_limit))});
  if (call.slot != nullptr || starts_grace_while_suspended_) demand_end(call);
  call.scope.cancel();
}

void Inbox::demand_end(OpenCall& call) {
  call.timer = timers_.at(io_.now() + kTimeToObey, [this, &call] {
    // Give a cancelled coroutine more time to exit if it is suspended while another call runs. It
    // needs the thread several times to unwind, and the other call may be occupying that thread.
    constexpr int kMaxReprieves = 8;
    if (call.slot == nullptr && running_ > 0 && ++call.reprieves <= kMaxReprieves) {
      call.timer = {};
      return;
    }
    spec_.on_stuck(
        fmt::format("was killed: {} {} and did not stop", call.method, passed(spec_.call_limit)));
  });
}

void Inbox::tell_whether_stuck() {
  answers_.tell_all([&](wire::Builder message) { message.setStuck(overdue_ > 0); });
}

}  // namespace rlrun::worker
