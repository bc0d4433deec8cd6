#include "actors/worker/cpp_executor.hpp"

#include "actors/core/call_context.hpp"
#include "actors/core/method_table.hpp"

namespace rlrun::detail {

void CppExecutor::describe(wire::Methods::Builder to) const {
  describe_methods(to, methods_of(instance_.type()));
}

void CppExecutor::serve() {
  Thread thread{process_.loop.lock(), server_.claim_slot()};
  TimePoint last_read{};
  for (bool resumes = false;;) {
    await_work(thread);
    const TimePoint start = thread.now = steady_now();
    resumes = run_queue_.has_work() && (!resumes || !inbox_.has_call());
    resumes ? resume_coroutine(thread) : start_call(thread);
    if ((inbox_.has_call() && thread.now - start > CallServer::kLongCall) ||
        (run_queue_.has_work() && thread.now - last_read > CallServer::kLongCall)) {
      process_.loop.wait(thread.lock, start, [] { return false; });
      last_read = thread.now;
    }
  }
}

void CppExecutor::await_work(Thread& thread) {
  const auto has_work = [&] { return inbox_.has_call() || run_queue_.has_work(); };
  if (process_.role.depth == 0 || coroutines_.empty()) {
    process_.loop.wait(thread.lock, kNever, has_work);
    return;
  }
  // While a task's coroutine is suspended, lend its CPUs back to the scheduler, as for a blocked
  // task, so that the tasks it awaits can run.
  process_.wait(thread.lock, kNever, has_work, [&] { return coroutines_.front().describe(); });
}

void CppExecutor::start_call(Thread& thread) {
  auto call = server_.take(thread.slot);
  if (!call) return;
  worker::OpenCall& open = *call->open;
  const auto found = instance_.find(call->method, call->signature_hash);
  if (const auto* refusal = std::get_if<Failure>(&found)) return server_.refuse(open, *refusal);
  const Callable& method = *std::get<const Callable*>(found);
  open.method = method.method.name;
  if (method.method.kind != caller::Method::Kind::plain) {
    return start_coroutine(thread, *call, method);
  }
  const std::uint32_t lane = server_.activity.begin(open.id.caller, method.method.name, thread.now);
  thread.lock.unlock();
  const InCall inner({open.id, &open.scope});
  EncodedLater none;
  conclude(thread, open, lane, instance_.run(method, call->arguments, none));
}

void CppExecutor::start_coroutine(Thread& thread, worker::IncomingCall& call,
                                  const Callable& method) {
  worker::OpenCall& open = *call.open;
  OpenCoroutine& coroutine = coroutines_.emplace_back(run_queue_, inbox_, open, method);
  coroutine.position = std::prev(coroutines_.end());
  coroutine.lane =
      server_.activity.begin(open.id.caller, method.method.name, thread.now, &coroutine);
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

void CppExecutor::resume_coroutine(Thread& thread) {
  auto& coroutine = static_cast<OpenCoroutine&>(run_queue_.take());
  coroutine.begin_turn(thread.turn);
  inbox_.resume(coroutine.call, thread.slot);
  thread.lock.unlock();
  const InCall inner({coroutine.call.id, nullptr, &coroutine});
  resume_all(thread.turn);
  end_turn(thread, coroutine);
}

void CppExecutor::end_turn(Thread& thread, OpenCoroutine& coroutine) {
  if (frame_of(coroutine.root).is_under_way) {
    server_.end_if_forked({});
    thread.lock.lock();
    inbox_.suspend(coroutine.call);
    return coroutine.end_turn();
  }
  refs::Outcome outcome = instance_.outcome_of(coroutine.method, std::move(coroutine.root));
  conclude(thread, coroutine.call, coroutine.lane, std::move(outcome));
  coroutines_.erase(coroutine.position);
}

void CppExecutor::conclude(Thread& thread, worker::OpenCall& call, std::uint32_t lane,
                           refs::Outcome outcome) {
  auto* failure = std::get_if<Failure>(&outcome);
  if (failure != nullptr && !call.scope.is_cancelled()) {
    server_.end_if_forked(outcome);  // A forked child cannot ask the daemon.
    failure->text += server_.last_lines();
  }
  thread.now = server_.conclude(thread.lock, call, lane, std::move(outcome));
}

}  // namespace rlrun::detail
