#include "runtime/caller/caller.hpp"

#include <tuple>

namespace rlrun::caller {
namespace {

auto fields(const TaskPool::Shape& shape) {
  const auto& [cpus, gpus, memory, custom] = shape.request.resources;
  return std::tie(shape.name, shape.retries, shape.request.node, shape.request.labels, cpus, gpus,
                  memory, custom);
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

Pool& Caller::task_pool(const TaskPool::Shape& shape) {
  for (const auto& [known, pool] : task_pools_) {
    if (fields(known) == fields(shape)) return *pool;
  }
  auto pool = std::make_unique<TaskPool>(context_, shape, [this](ActorId worker, const auto& name) {
    return open_lease(worker, name);
  });
  return *task_pools_.emplace_back(shape, std::move(pool)).second;
}

std::shared_ptr<Route> Caller::open_lease(ActorId worker, const std::string& name) {
  // No handle leads to a leased worker, so its route can go once it has ended.
  std::erase_if(leases_,
                [&](ActorId old) { return routes_.at(old)->end() && routes_.erase(old) == 1; });
  leases_.push_back(worker);
  return route(worker, name).shared_from_this();
}

Pool& Caller::group_pool(ActorId first, const std::string& name,
                         const std::function<std::vector<Route*>()>& members) {
  const auto [entry, is_new] = groups_.try_emplace(first, context_, name);
  if (is_new) {
    for (Route* member : members()) entry->second.add_member(member->shared_from_this());
  }
  return entry->second;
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
