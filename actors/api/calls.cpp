// Submits actor calls, group calls and tasks.
#include <rlrun/detail/urgency.hpp>
#include <rlrun/group.hpp>
#include <rlrun/task.hpp>

#include <fmt/format.h>

#include "actors/api/group.hpp"
#include "actors/core/access.hpp"
#include "actors/core/handles.hpp"
#include "actors/core/registry.hpp"

namespace rlrun::detail {
namespace {

template <class Target>
constexpr std::size_t kMaxUnansweredBytes = std::size_t{64} << 20U;
/// The backpressure limit for tasks is higher than that for one actor's unanswered calls. Tasks do
/// not queue behind one actor, and a program may submit one or two million before any can run.
template <>
constexpr std::size_t kMaxUnansweredBytes<caller::TaskPool> = std::size_t{512} << 20U;
constexpr std::chrono::seconds kBacklogLimit{60};

thread_local int urgent_scopes = 0;

/// Applies backpressure (guarantee C4): waits until the unanswered calls to `target`, an actor or a
/// pool of actors, take less memory than the limit. In a worker, throws `Backlog` after
/// `kBacklogLimit` without progress.
template <class Target>
void wait_for_room(Process& process, link::Lock& lock, const Target& target) {
  const auto has_room = [&] { return target.weight() < kMaxUnansweredBytes<Target>; };
  const auto describe = [&] { return target.describe() + " to work off its calls"; };
  while (!has_room()) {
    // Only a worker's wait has a deadline, because two actors that call each other may deadlock
    // here. A driver cannot deadlock this way, since nothing calls it.
    const TimePoint deadline =
        process.role.actor != ActorId{} ? deadline_after(kBacklogLimit) : kNever;
    const std::size_t before = target.weight();
    if (!process.wait(lock, deadline, has_room, describe) && target.weight() >= before) {
      throw Backlog(fmt::format("waited {} s for {}", kBacklogLimit.count(), describe()));
    }
  }
}

template <class Target>
FuturePtr enqueue(Target& target, const Callable& method, caller::Call call) {
  call.method = &method.method;
  FuturePtr result = call.result = method.method.new_result(target);
  target.submit(std::move(call));
  return result;
}

template <class Target>
FuturePtr submit(Process& process, link::Lock& lock, Target& target, const Callable& method,
                 caller::Call call) {
  wait_for_room(process, lock, target);
  return enqueue(target, method, std::move(call));
}

}  // namespace

FuturePtr call(const ActorHandle& actor, const Callable& method, Writer arguments) {
  caller::Call call = Access::call_of(std::move(arguments));
  call.incarnation = actor.incarnation;
  Process& process = Process::get();
  link::Lock lock = process.loop.lock();
  return submit(process, lock, *submitter_for(process, actor), method, std::move(call));
}

std::vector<FuturePtr> call_all(const Members& members, const Callable& method, Writer arguments) {
  caller::Call call = Access::call_of(std::move(arguments));
  std::vector<FuturePtr> results;
  results.reserve(members.size());
  Process& process = Process::get();
  link::Lock lock = process.loop.lock();
  // A wait releases the lock, so all waits come first. Two threads' calls then reach every member
  // in the same order, as a collective needs.
  for (const ActorHandle& member : members)
    wait_for_room(process, lock, *submitter_for(process, member));
  for (const ActorHandle& member : members) {
    call.incarnation = member.incarnation;
    results.push_back(enqueue(*submitter_for(process, member), method, call));
  }
  return results;
}

UrgentCalls::UrgentCalls() { ++urgent_scopes; }
UrgentCalls::~UrgentCalls() { --urgent_scopes; }

FuturePtr call_any(const GroupHandle& group, const Callable& method, Writer arguments) {
  if (!group.pinned.empty()) {
    throw Error("call_any may go to any incarnation, so it cannot be used on a pinned group");
  }
  caller::Call call = Access::call_of(std::move(arguments));
  call.is_urgent = urgent_scopes > 0;
  Process& process = Process::get();
  link::Lock lock = process.loop.lock();
  caller::Pool& pool = process.caller.pool_of(view_of(process, lock, group));
  return submit(process, lock, pool, method, std::move(call));
}

FuturePtr task(const TaskOptions& options, const Callable& function, Writer arguments,
               const std::vector<std::string>& python) {
  check_resources(function.method.name, options.resources);
  check_variables(function.method.name, options.env);
  if (options.retries < 0) throw Error(function.method.name + ": retries is negative");
  Process& process = Process::get();
  process.prepare_workers();
  caller::Call call = Access::call_of(std::move(arguments));
  // Make the task hold a reference to its placement group, so that the group stays reserved for as
  // long as the task exists.
  if (const FuturePtr& token = options.on.bundle().reservation.token) {
    call.arguments.refs.push_back(token);
  }
  const caller::TaskPool::Shape shape{options.name.empty() ? "task" : options.name,
                                      request_of(options.resources, options.on),
                                      options.retries,
                                      options.env,
                                      checked_call_limit(function.method.name, options.call_limit),
                                      python};
  link::Lock lock = process.loop.lock();
  return submit(process, lock, *process.caller.task_pool(shape), function, std::move(call));
}

}  // namespace rlrun::detail
