// Calls to actors, to groups and as tasks.
#include <rlrun/group.hpp>
#include <rlrun/task.hpp>

#include <fmt/format.h>

#include "actors/access.hpp"
#include "actors/handles.hpp"
#include "actors/registry.hpp"

namespace rlrun::detail {
namespace {

constexpr std::size_t kMaxUnansweredBytes = std::size_t{64} << 20U;
constexpr std::chrono::seconds kBacklogLimit{60};

/// C4. `target` is a route or a pool.
template <class Target>
void wait_for_room(Process& process, link::Lock& lock, const Target& target) {
  const auto has_room = [&] { return target.weight() < kMaxUnansweredBytes; };
  const auto describe = [&] { return target.describe() + " to work off its calls"; };
  while (!has_room()) {
    // Two actors may be waiting here for each other. No one calls a driver.
    const TimePoint deadline = process.is_worker ? deadline_after(kBacklogLimit) : kNever;
    const std::size_t before = target.weight();
    if (!process.wait(lock, deadline, has_room, describe) && target.weight() >= before) {
      throw Backlog(fmt::format("waited {} s for {}", kBacklogLimit.count(), describe()));
    }
  }
}

template <class Target>
FuturePtr submit(Process& process, link::Lock& lock, Target& target, const Callable& method,
                 caller::Call call) {
  wait_for_room(process, lock, target);
  call.method = &method.method;
  FuturePtr result = call.result = std::make_shared<refs::Future>(target, method.method.name);
  target.submit(std::move(call));
  return result;
}

FuturePtr call_one(const ActorHandle& actor, const Callable& method, caller::Call call) {
  Process& process = Process::get();
  call.incarnation = actor.incarnation;
  link::Lock lock = process.loop.lock();
  return submit(process, lock, route_to(process, actor), method, std::move(call));
}

}  // namespace

FuturePtr call(const ActorHandle& actor, const Callable& method, Writer arguments) {
  return call_one(actor, method, Access::call_of(std::move(arguments)));
}

std::vector<FuturePtr> call_all(const Members& members, const Callable& method, Writer arguments) {
  const caller::Call call = Access::call_of(std::move(arguments));
  std::vector<FuturePtr> results;
  results.reserve(members.size());
  for (const ActorHandle& member : members) results.push_back(call_one(member, method, call));
  return results;
}

FuturePtr call_any(const Members& members, const Callable& method, Writer arguments) {
  const ActorHandle& first = member(members, 0);
  if (first.incarnation != caller::Call::kAnyIncarnation) {
    throw Error("call_any may go to any incarnation, so it cannot be used on a pinned group");
  }
  caller::Call call = Access::call_of(std::move(arguments));
  Process& process = Process::get();
  link::Lock lock = process.loop.lock();
  caller::Pool& pool = process.caller.group_pool(ActorId{first.id},
                                                 first.name.substr(0, first.name.rfind('/')), [&] {
                                                   std::vector<caller::Route*> routes;
                                                   routes.reserve(members.size());
                                                   for (const ActorHandle& actor : members)
                                                     routes.push_back(&route_to(process, actor));
                                                   return routes;
                                                 });
  return submit(process, lock, pool, method, std::move(call));
}

FuturePtr task(const TaskOptions& options, const Callable& function, Writer arguments) {
  if (const auto problem = placement::check_amounts(options.resources)) {
    throw Error(fmt::format("cannot run {}: {}", function.method.name, *problem));
  }
  if (options.retries < 0)
    throw Error(fmt::format("cannot run {}: retries is negative", function.method.name));
  Process& process = Process::get();
  process.prepare_workers();
  caller::Call call = Access::call_of(std::move(arguments));
  const caller::TaskPool::Shape shape{options.name.empty() ? "task" : options.name,
                                      request_of(options.resources, options.on), options.retries};
  link::Lock lock = process.loop.lock();
  return submit(process, lock, process.caller.task_pool(shape), function, std::move(call));
}

const ActorHandle& member(const Members& members, std::size_t rank) {
  if (rank >= members.size())
    throw Error(fmt::format("a group of {} has no member {}", members.size(), rank));
  return members[rank];
}

void check_scatter(const Members& members, std::size_t items) {
  if (items != members.size())
    throw Error(fmt::format("cannot scatter {} items over a group of {}", items, members.size()));
}

}  // namespace rlrun::detail
