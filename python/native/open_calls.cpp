#include "python/native/open_calls.hpp"

#include "base/text.hpp"

namespace rlrun::python {

std::string CallState::describe() const {
  if (open == nullptr || open->slot != nullptr) return "";
  return room && !room->settled() ? room->describe() : "its next turn in Python";
}

CallId& OpenCalls::own_slot() {
  thread_local CallId& slot = server_.claim_slot();
  return slot;
}

std::string OpenCalls::declaration(int method) const {
  const link::Lock lock = loop_.lock();
  return declarations_.at(method).bytes;
}

std::optional<Call> OpenCalls::next(std::optional<double> timeout, int watched_fd) {
  server_.end_if_forked({});
  const Duration limit = duration_of(timeout);
  const Blocking blocking(Blocking::Signals::deferred);
  link::Lock lock = loop_.lock();
  if (watched_fd >= 0 && watch_ == Watch::off) {
    loop_.network().when_readable(watched_fd, [this] { watch_ = Watch::readable; });
    watch_ = Watch::waiting;
  }
  await_work(lock, limit);
  was_readable_ = watch_ == Watch::readable;
  if (was_readable_) watch_ = Watch::off;

  has_just_woken_ = !woken_.empty() && (!has_just_woken_ || !server_.inbox.has_call());
  if (!has_just_woken_) return server_.inbox.has_call() ? start_call() : std::nullopt;
  const auto call = std::move(woken_.front());
  woken_.pop_front();
  call->is_queued = false;
  if (call->open == nullptr) return std::nullopt;
  call->wants_wake = false;
  server_.inbox.resume(*call->open, own_slot());
  return Call{call};
}

void OpenCalls::await_work(link::Lock& lock, Duration timeout) {
  const auto has_work = [&] {
    return server_.inbox.has_call() || !woken_.empty() || watch_ == Watch::readable;
  };
  if (has_work() || timeout <= Duration::zero()) {
    const TimePoint now = steady_now();
    if (now - last_read_ < detail::CallServer::kLongCall) return;
    last_read_ = now;
    loop_.wait(lock, now, [] { return false; });
  } else if (server_.process.role.depth > 0 && open_count_ > 0) {
    // A suspended task lends its CPUs, as a blocked one does, so that the tasks it awaits can run.
    server_.process.wait(lock, deadline_after(timeout), has_work,
                         [] { return "what its Python task awaits"; });
  } else {
    loop_.block(lock, deadline_after(timeout), has_work);
  }
}

int OpenCalls::number_of(const worker::IncomingCall& call) {
  const auto [entry, is_new] = numbers_by_hash_.try_emplace(call.method ^ (call.signature_hash * 3),
                                                            static_cast<int>(declarations_.size()));
  if (is_new) {
    wire::FrameReader frame(bytes_of(call.declaration));
    const auto method = frame.root<wire::Methods>().getMethods()[0];
    declarations_.push_back({wire::read(method.getName()), call.declaration,
                             method.getKind() == raw(caller::Method::Kind::generator)});
  }
  return entry->second;
}

std::optional<Call> OpenCalls::start_call() {
  auto incoming = server_.take(own_slot());
  if (!incoming) return std::nullopt;
  worker::OpenCall& open = *incoming->open;
  if (incoming->declaration.empty()) {
    server_.refuse(open, {.text = server_.title + " is a Python actor, which C++ calls through a "
                                                  "class that RLRUN_INTERFACE lists"});
    return std::nullopt;
  }
  const int method = number_of(*incoming);
  const Declaration& declaration = declarations_[method];
  open.method = declaration.name;
  const auto call = std::make_shared<CallState>();
  call->open = &open;
  call->arguments = std::move(incoming->arguments);
  call->lane = server_.activity.begin(open.id.caller, declaration.name, steady_now(), call.get());
  if (call->lane == lanes_.size()) lanes_.emplace_back();
  lanes_[call->lane] = call;
  ++open_count_;
  call->on_cancel = open.scope.on_cancel([this, lane = call->lane] {
    lanes_[lane]->on_cancel.reset();
    lanes_[lane]->is_cancelled = true;
    wake(lanes_[lane]);
  });
  if (declaration.streams) server_.inbox.open_stream(open);
  return Call{call, method};
}

void OpenCalls::wake(const std::shared_ptr<CallState>& call) {
  call->wants_wake = true;
  if (call->open == nullptr || call->open->slot != nullptr) return;
  if (std::exchange(call->is_queued, true)) return;
  woken_.push_back(call);
  loop_.notify();
}

bool OpenCalls::resume(CallState& call) {
  const link::Lock lock = loop_.lock();
  if (call.open == nullptr || call.open->slot != nullptr) return false;
  server_.inbox.resume(*call.open, own_slot());
  return true;
}

void OpenCalls::suspend(const std::shared_ptr<CallState>& call) {
  server_.end_if_forked({});
  const link::Lock lock = loop_.lock();
  if (call->open == nullptr || call->open->slot == nullptr) return;
  server_.inbox.suspend(*call->open);
  if (call->wants_wake) wake(call);
}

bool OpenCalls::emit(const std::shared_ptr<CallState>& call, refs::Value item, bool always_wakes) {
  const link::Lock lock = loop_.lock();
  call->room = server_.inbox.emit(*call->open, std::move(item));
  loop_.network().flush();
  const bool has_room = !call->room || call->room->settled();
  if (!has_room) {
    call->room->on_settled([this, weak = std::weak_ptr(call)] {
      if (const auto waiting = weak.lock()) wake(waiting);
    });
  } else if (always_wakes) {
    wake(call);
  }
  return has_room;
}

void OpenCalls::finish(CallState& call, refs::Outcome outcome, Blocking& blocking) {
  server_.end_if_forked(outcome);
  if (server_.has_snapshots()) blocking.release_gil();
  link::Lock lock = loop_.lock();
  if (call.open == nullptr) return;
  worker::OpenCall& open = *std::exchange(call.open, nullptr);
  if (open.slot == nullptr) server_.inbox.resume(open, own_slot());
  if (call.on_cancel) open.scope.forget(*call.on_cancel);
  call.arguments = {};
  lanes_[call.lane].reset();
  --open_count_;
  lock.unlock();
  server_.conclude(lock, open, call.lane, std::move(outcome));
}

}  // namespace rlrun::python
