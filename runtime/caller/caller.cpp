#include "runtime/caller/caller.hpp"

namespace rlrun::caller {
namespace {

/// A reserved request id, used to resubscribe to actor groups after reconnecting to the head. It
/// distinguishes the head's replies from its notifications that an actor group was resized.
constexpr std::uint64_t kRestated = std::numeric_limits<std::uint64_t>::max();
/// Sets how often unused entries are removed from this process's tables of call queues for actors
/// and tasks. If a cleanup leaves n entries, the next runs when the table has 2n plus this many.
constexpr std::size_t kEntriesPerSweep = 32;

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

std::shared_ptr<TaskPool> Caller::task_pool(const TaskPool::Shape& shape) {
  std::shared_ptr<TaskPool>& pool = task_pools_[shape];
  if (pool) return pool;
  if (task_pools_.size() > next_pool_sweep_) context_.io.post([this] { drop_idle_task_pools(); });
  return pool = std::make_shared<TaskPool>(context_, shape, static_cast<TaskPool::Owner&>(*this));
}

void Caller::drop_idle_task_pools() {
  if (task_pools_.size() <= next_pool_sweep_) return;
  std::erase_if(task_pools_, [](const auto& entry) {
    return entry.second->is_idle() && entry.second.use_count() == 1;
  });
  next_pool_sweep_ = 2 * task_pools_.size() + kEntriesPerSweep;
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
  next_sweep_ = 2 * submitters_.size() + kEntriesPerSweep;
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
