#include "runtime/caller/caller.hpp"

#include <tuple>

namespace rlrun::caller {
namespace {

/// The request number of the subscriptions that `restate` resends. No real request has it.
constexpr std::uint64_t kRestated = std::numeric_limits<std::uint64_t>::max();
constexpr std::size_t kSubmittersPerSweep = 32;

auto fields(const TaskPool::Shape& shape) {
  const auto& [resources, filter, group, bundle, preferred] = shape.request;
  const auto& [cpus, gpus, memory, custom] = resources;
  return std::tie(shape.name, shape.retries, shape.environment, shape.call_limit, filter, group,
                  bundle, preferred, cpus, gpus, memory, custom);
}

}  // namespace

ActorSubmitter& Caller::submitter(ActorId actor, const std::string& name) {
  std::shared_ptr<ActorSubmitter>& submitter = submitters_[actor];
  if (submitter) return *submitter;
  submitter = std::make_shared<ActorSubmitter>(context_, actor, name);
  if (head_lost_) {
    submitter->on_end(*head_lost_);
  } else {
    context_.control.tell([&](wire::Builder message) { message.setWatch(raw(actor)); });
  }
  return *submitter;
}

TaskPool& Caller::task_pool(const TaskPool::Shape& shape) {
  for (const auto& pool : task_pools_) {
    if (fields(pool->shape()) == fields(shape)) return *pool;
  }
  return *task_pools_.emplace_back(
      std::make_unique<TaskPool>(context_, shape, static_cast<TaskPool::Owner&>(*this)));
}

std::shared_ptr<ActorSubmitter> Caller::open_lease(ActorId worker, const std::string& name) {
  return submitter(worker, name).shared_from_this();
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
  std::vector<std::shared_ptr<ActorSubmitter>> members;
  members.reserve(group.members.size());
  for (const ActorId member : group.members) {
    members.push_back(submitter(member, group.name_of(members.size())).shared_from_this());
  }
  group.pool->set_members(std::move(members));
}

void Caller::learn(wire::GroupState::Reader state) {
  GroupView& view = groups_[ActorId{state.getId()}];
  view.name = wire::read(state.getName());
  view.members = wire::read_ids<ActorId>(state.getMembers());
  fill_pool(view);
}

void Caller::on_resize(wire::GroupState::Reader state) {
  learn(state);
  const Action one_less = countdown(state.getLeaving().size() + 1, [this, group = state.getId()] {
    context_.control.tell([&](wire::Builder message) { message.setGroupSeen(group); });
  });
  for (const std::uint64_t leaver : state.getLeaving()) {
    const auto found = submitters_.find(ActorId{leaver});
    found == submitters_.end() ? one_less() : found->second->retire(one_less);
  }
  one_less();
}

bool Caller::on_notice(wire::Reader message) {
  if (message.getRequest() == kRestated) {
    if (message.isGroupState()) learn(message.getGroupState());
  } else if (message.isGroupState()) {
    on_resize(message.getGroupState());
  } else if (message.isActorState()) {
    const auto found = submitters_.find(ActorId{message.getActorState().getId()});
    if (found != submitters_.end()) found->second->on_state(message.getActorState());
    drop_ended_submitters();
  } else {
    return false;
  }
  return true;
}

void Caller::drop_ended_submitters() {
  if (submitters_.size() < next_sweep_) return;
  std::erase_if(submitters_, [](const auto& entry) {
    return entry.second->end() && entry.second.use_count() == 1;
  });
  next_sweep_ = 2 * submitters_.size() + kSubmittersPerSweep;
}

void Caller::restate() {
  for (const auto& [actor, submitter] : submitters_) {
    if (submitter->end()) continue;
    context_.control.tell([id = actor](wire::Builder message) { message.setWatch(raw(id)); });
  }
  for (const auto& [group, view] : groups_) {
    context_.control.tell([id = group](wire::Builder message) {
      message.setRequest(kRestated);
      message.setWatchGroup(raw(id));
    });
  }
}

void Caller::on_head_lost(const Failure& why) {
  head_lost_ = why;
  for (const auto& [actor, submitter] : submitters_) submitter->on_end(why);
}

}  // namespace rlrun::caller
