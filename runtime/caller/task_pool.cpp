#include "runtime/caller/task_pool.hpp"

#include <algorithm>
#include <tuple>

namespace rlrun::caller {
namespace {

constexpr std::chrono::milliseconds kIdleLease{500};
/// The maximum number of workers that a task pool can have requested from the head and still be
/// waiting for. A worker stops counting once it has started.
constexpr std::size_t kMaxComing = 4;
/// A task whose arguments have at least this many bytes prefers to run on the node that stores
/// them. Fetching smaller arguments is faster than starting a worker on that node.
constexpr std::size_t kWorthMovingFor = std::size_t{1} << 20U;

void count_bytes(const refs::Value& value, std::map<NodeId, std::size_t>& by_node) {
  if (value.object) by_node[value.object->home] += value.object->size;
  for (const refs::FuturePtr& ref : value.refs) count_bytes(ref->value(), by_node);
}

auto fields_of(const TaskPool::Shape& shape) {
  const auto& [resources, filter, group, bundle, preferred] = shape.request;
  const auto& [cpus, gpus, memory, custom] = resources;
  return std::tie(shape.name, shape.retries, shape.environment, shape.call_limit, shape.python,
                  filter, group, bundle, preferred, cpus, gpus, memory, custom);
}

}  // namespace

bool TaskPool::Shape::operator<(const Shape& other) const {
  return fields_of(*this) < fields_of(other);
}

bool TaskPool::retries(const Call& call, const ActorSubmitter& /*member*/) const {
  return call.attempt <= shape_.retries;
}

std::size_t TaskPool::weight() const {
  std::size_t sum = Pool::weight();
  for (const auto& [node, pool] : near_) sum += pool->weight();
  return sum;
}

Pool& TaskPool::pool_for(const Call& call) {
  const placement::Request& request = shape_.request;
  if (request.preferred != NodeId{} || request.filter.node != NodeId{} ||
      request.group != placement::RequestId{}) {
    return *this;
  }
  std::map<NodeId, std::size_t> by_node;
  count_bytes(call.arguments, by_node);
  const auto most =
      std::ranges::max_element(by_node, {}, [](const auto& entry) { return entry.second; });
  if (most == by_node.end() || most->second < kWorthMovingFor) return *this;
  std::shared_ptr<TaskPool>& pool = near_[most->first];
  if (pool == nullptr) {
    Shape shape = shape_;
    shape.request.preferred = most->first;
    pool = owner_.task_pool(shape);
  }
  return *pool;
}

void TaskPool::after_dispatch() {
  ++changes_;
  // Fail the waiting tasks if a worker died during startup and no other is left. Such a death does
  // not count against any task's retries, so the pool would otherwise lease new workers for ever.
  std::optional<Failure> stillborn;
  std::erase_if(members_, [&](const auto& member) {
    if (!member->end()) return false;
    if (!member->was_alive()) stillborn = member->end();
    dismiss(*member);
    return true;
  });
  if (stillborn && members_.empty()) fail_ready_calls(*stillborn);
  give_back(true);

  const auto starting =
      std::ranges::count_if(members_, [](const auto& member) { return !member->was_alive(); });
  while (!stillborn && asking_ + starting < std::min(ready_.size(), kMaxComing)) {
    lease(members_.empty() && asking_ == 0);
  }

  if (ready_.empty() && !members_.empty() && !std::exchange(timer_set_, true)) {
    context_.io.after(kIdleLease, [this, seen = changes_] {
      timer_set_ = false;
      if (seen == changes_) return give_back(false);
      after_dispatch();
    });
  }
}

void TaskPool::lease(bool first) {
  const auto worker = context_.ids.next<ActorId>();
  ++asking_;
  context_.control.ask(
      [&](wire::Builder message) {
        auto spawn = message.initSpawn();
        spawn.setDriver(raw(context_.driver));
        spawn.initActors(1).set(0, raw(worker));
        spawn.setType(wire::text(shape_.name));
        wire::write(spawn.initRequest(), shape_.request);
        wire::write(spawn.initEnvironment(shape_.environment.size()), shape_.environment);
        spawn.setDepth(context_.depth + 1);
        spawn.setFirstLease(first);
        spawn.setCallLimit(shape_.call_limit.count());
        if (!shape_.python.empty())
          wire::write(spawn.initPython(shape_.python.size()), shape_.python);
      },
      [this, worker](wire::Reader answer) {
        --asking_;
        if (answer.isFailure()) return fail_ready_calls(wire::read(answer.getFailure()));
        add_member(owner_.open_lease(worker, wire::read(answer.getName())));
        dispatch();
      });
}

void TaskPool::give_back(bool only_recalled) {
  std::erase_if(members_, [&](const auto& member) {
    // While tasks are waiting, keep a worker that is still starting, even if the head has asked for
    // it back. Otherwise two task pools could pass one CPU back and forth without running anything.
    const bool stays =
        only_recalled && (!member->is_recalled() || (!member->was_alive() && !ready_.empty()));
    if (stays || member->weight() > 0) return false;
    dismiss(*member);
    return true;
  });
}

void TaskPool::dismiss(ActorSubmitter& worker) {
  worker.report_to(nullptr);
  context_.control.ask([&](wire::Builder message) { message.setKill(raw(worker.actor())); },
                       [](wire::Reader /*answer*/) {});
}

}  // namespace rlrun::caller
