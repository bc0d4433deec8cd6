#include "runtime/caller/caller.hpp"

#include <tuple>

namespace rlrun::caller {
namespace {

auto fields(const TaskPool::Shape& shape) {
  const auto& [resources, filter, group, bundle, preferred] = shape.request;
  const auto& [cpus, gpus, memory, custom] = resources;
  return std::tie(shape.name, shape.retries, shape.environment, filter, group, bundle, preferred,
                  cpus, gpus, memory, custom);
}

}  // namespace

Route& Caller::route(ActorId actor, const std::string& name) {
  std::shared_ptr<Route>& route = routes_[actor];
  if (route) return *route;
  route = std::make_shared<Route>(context_, actor, name);
  if (head_lost_) {
    route->on_end(*head_lost_);
  } else {
    context_.control.tell([&](wire::Builder message) { message.setWatch(raw(actor)); });
  }
  return *route;
}

TaskPool& Caller::task_pool(const TaskPool::Shape& shape) {
  for (const auto& pool : task_pools_) {
    if (fields(pool->shape()) == fields(shape)) return *pool;
  }
  return *task_pools_.emplace_back(
      std::make_unique<TaskPool>(context_, shape, static_cast<TaskPool::Owner&>(*this)));
}

std::shared_ptr<Route> Caller::open_lease(ActorId worker, const std::string& name) {
  // No handle leads to a leased worker, so its route can go once it has ended.
  std::erase_if(leases_,
                [&](ActorId old) { return routes_.at(old)->end() && routes_.erase(old) == 1; });
  leases_.push_back(worker);
  return route(worker, name).shared_from_this();
}

GroupView& Caller::group(ActorId group) {
  const auto [entry, is_new] = groups_.try_emplace(group);
  GroupView& view = entry->second;
  if (!is_new) return view;
  context_.control.ask([&](wire::Builder message) { message.setWatchGroup(raw(group)); },
                       [this, &view](wire::Reader answer) {
                         if (answer.isGroupState()) return learn(answer.getGroupState());
                         view.failure = wire::read(answer.getFailure());
                       });
  return view;
}

Pool& Caller::pool_of(GroupView& group) {
  if (group.pool) return *group.pool;
  Pool& pool = group.pool.emplace(context_, group.name);
  fill_pool(group);
  return pool;
}

void Caller::fill_pool(GroupView& group) {
  if (!group.pool) return;
  std::vector<std::shared_ptr<Route>> routes;
  routes.reserve(group.members.size());
  for (const ActorId member : group.members) {
    routes.push_back(route(member, group.name_of(routes.size())).shared_from_this());
  }
  group.pool->set_members(std::move(routes));
}

void Caller::learn(wire::GroupState::Reader state) {
  GroupView& view = groups_[ActorId{state.getId()}];
  view.name = wire::read(state.getName());
  view.members = wire::read_ids<ActorId>(state.getMembers());
  fill_pool(view);
}

void Caller::on_resize(wire::GroupState::Reader state) {
  learn(state);
  const auto left = std::make_shared<std::size_t>(1);
  const Action one_less = [this, left, group = state.getId()] {
    if (--*left == 0) {
      context_.control.tell([&](wire::Builder message) { message.setGroupSeen(group); });
    }
  };
  for (const std::uint64_t leaver : state.getLeaving()) {
    const auto found = routes_.find(ActorId{leaver});
    if (found == routes_.end()) continue;
    ++*left;
    found->second->retire(one_less);
  }
  one_less();
}

void Caller::on_state(wire::ActorState::Reader state) {
  const auto found = routes_.find(ActorId{state.getId()});
  if (found != routes_.end()) found->second->on_state(state);
}

void Caller::on_head_lost(const Failure& why) {
  head_lost_ = why;
  for (const auto& [actor, route] : routes_) route->on_end(why);
}

}  // namespace rlrun::caller
