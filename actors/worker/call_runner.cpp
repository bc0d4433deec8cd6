#include "actors/worker/call_runner.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include "actors/core/call_context.hpp"
#include "base/log.hpp"
#include "base/os/fd.hpp"
#include "runtime/wire/worker_files.hpp"

namespace rlrun::detail {
namespace {

/// A worker that has more calls queued checks for incoming messages after any call that took longer
/// than this, since a queued call may have been cancelled meanwhile. While it runs coroutines, it
/// checks at this interval.
constexpr std::chrono::microseconds kLongCall{100};

/// Maps the shared memory in which each thread records its current call, for the node daemon to
/// read. It is never unmapped.
std::span<CallId> map_running_calls(std::size_t count) {
  const Fd file(wire::kRunningCallsFd);
  void* slots =
      mmap(nullptr, count * sizeof(CallId), PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0);
  if (slots == MAP_FAILED) throw_errno("cannot map the list of running calls");
  return {static_cast<CallId*>(slots), count};
}

/// Exits a child process that the user's method forked, once the child too has returned or thrown
/// from the method. Only the parent may answer the call (guarantee C6).
[[noreturn]] void end_forked_copy(const refs::Outcome& outcome) {
  const auto* failure = std::get_if<Failure>(&outcome);
  if (failure != nullptr) report("a forked child ends: " + failure->text);
  _exit(failure != nullptr ? 1 : 0);
}

}  // namespace

CallRunner::CallRunner(Process& process, DaemonLink& daemon, Instance& instance,
                       wire::StartWorker::Reader start, const std::string& title)
    : process_(process),
      daemon_(daemon),
      instance_(instance),
      unused_slots_(map_running_calls(start.getConcurrency() + wire::kBlockingWorkSlots)),
      inbox_(process.loop.network(), process.directory, process.holds, process.ids,
             {title, worker::retention_for(start, process.node_timeout),
              Duration{start.getCallLimit()}, static_cast<std::size_t>(start.getMaxOpenCalls()),
              [this](const std::string& how) {
                daemon_.tell([&](auto to) { to.setStuck(wire::text(how)); });
              }}) {
  {
    const link::Lock lock = process.loop.lock();
    process.blocking_work_slots = unused_slots_.last(wire::kBlockingWorkSlots);
  }
  if (start.getSaves()) snapshots_.emplace(process, daemon, instance, inbox_);
}

void CallRunner::run() {
  Thread thread{process_.loop.lock(), unused_slots_.front()};
  unused_slots_ = unused_slots_.subspan(1);
  TimePoint last_read{};
  for (bool resumes = false;;) {
    await_work(thread);
    const TimePoint start = thread.now = steady_now();
    resumes = run_queue_.has_work() && (!resumes || !inbox_.has_call());
    resumes ? resume_coroutine(thread) : start_call(thread);
    if ((inbox_.has_call() && thread.now - start > kLongCall) ||
        (run_queue_.has_work() && thread.now - last_read > kLongCall)) {
      process_.loop.wait(thread.lock, start, [] { return false; });
      last_read = thread.now;
    }
  }
}

void CallRunner::await_work(Thread& thread) {
  const auto has_work = [&] { return inbox_.has_call() || run_queue_.has_work(); };
  if (process_.role.depth == 0 || coroutines_.empty()) {
    process_.loop.wait(thread.lock, kNever, has_work);
    return;
  }
  // While a task's coroutine is suspended, lend its CPUs back to the scheduler, as for a blocked
  // task, so that the tasks it awaits can run.
  process_.wait(thread.lock, kNever, has_work, [&] { return coroutines_.front().describe(); });
}

void CallRunner::start_call(Thread& thread) {
  auto call = inbox_.take(thread.slot);
  if (!call) return process_.loop.network().flush();
  worker::OpenCall& open = *call->open;
  const auto found = instance_.find(call->method, call->signature_hash);
  if (const auto* refusal = std::get_if<Failure>(&found)) {
    inbox_.finish(open);
    inbox_.answer(open, *refusal);
    return process_.loop.network().flush();
  }
  const Callable& method = *std::get<const Callable*>(found);
  open.method = method.method.name;
  if (process_.role.depth > 0) {
    process_.self.incarnation = call->attempt;
    process_.maker = raw(open.id.caller) + call->method;
  }
  if (method.method.kind != caller::Method::Kind::plain) {
    return start_coroutine(thread, *call, method);
  }
  const std::uint32_t lane = activity_.begin(open.id.caller, method.method.name, thread.now);
  thread.lock.unlock();
  const InCall inner({open.id, &open.scope});
  EncodedLater none;
  conclude(thread, open, lane, instance_.run(method, call->arguments, none));
}

void CallRunner::start_coroutine(Thread& thread, worker::IncomingCall& call,
                                 const Callable& method) {
  worker::OpenCall& open = *call.open;
  OpenCoroutine& coroutine = coroutines_.emplace_back(run_queue_, inbox_, open, method);
  coroutine.position = std::prev(coroutines_.end());
  coroutine.lane = activity_.begin(open.id.caller, method.method.name, thread.now, &coroutine);
  if (method.method.kind == caller::Method::Kind::generator) inbox_.open_stream(open);
  thread.lock.unlock();
  const InCall inner({open.id, &open.scope, &coroutine});
  refs::Outcome unread = instance_.run(method, call.arguments, coroutine.root);
  if (!coroutine.root) {
    conclude(thread, open, coroutine.lane, std::move(unread));
    coroutines_.erase(coroutine.position);
    return;
  }
  frame_of(coroutine.root).resume();
  end_turn(thread, coroutine);
}

void CallRunner::resume_coroutine(Thread& thread) {
  auto& coroutine = static_cast<OpenCoroutine&>(run_queue_.take());
  coroutine.begin_turn(thread.turn);
  inbox_.resume(coroutine.call, thread.slot);
  thread.lock.unlock();
  const InCall inner({coroutine.call.id, nullptr, &coroutine});
  resume_all(thread.turn);
  end_turn(thread, coroutine);
}

void CallRunner::end_turn(Thread& thread, OpenCoroutine& coroutine) {
  if (frame_of(coroutine.root).is_under_way) {
    if (process_.loop.is_forked_copy()) end_forked_copy({});
    thread.lock.lock();
    inbox_.suspend(coroutine.call);
    return coroutine.end_turn();
  }
  refs::Outcome outcome = instance_.outcome_of(coroutine.method, std::move(coroutine.root));
  conclude(thread, coroutine.call, coroutine.lane, std::move(outcome));
  coroutines_.erase(coroutine.position);
}

void CallRunner::conclude(Thread& thread, worker::OpenCall& call, std::uint32_t lane,
                          refs::Outcome outcome) {
  if (process_.loop.is_forked_copy()) end_forked_copy(outcome);
  auto* failure = std::get_if<Failure>(&outcome);
  if (failure != nullptr && !call.scope.is_cancelled()) failure->text += daemon_.last_lines();
  const refs::Value state = snapshots_ ? snapshots_->save() : refs::Value{};
  thread.lock.lock();
  thread.now = steady_now();
  activity_.end(lane, failure != nullptr, thread.now);
  inbox_.finish(call);
  if (snapshots_) {
    snapshots_->commit(thread.lock, call, std::move(outcome), state);
    thread.now = steady_now();
  } else {
    inbox_.answer(call, std::move(outcome));
  }
  process_.loop.network().flush();
}

}  // namespace rlrun::detail
