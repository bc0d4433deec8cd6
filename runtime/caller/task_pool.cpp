#include "runtime/caller/task_pool.hpp"

#include <algorithm>

namespace rlrun::caller {
namespace {

constexpr std::chrono::milliseconds kIdleLease{500};
/// Leases that are asked for but not yet usable. Each one that arrives makes room for another.
constexpr std::size_t kMaxComing = 4;

}  // namespace

TaskPool::TaskPool(Context& context, Shape shape, OpenRoute open_route)
    : Pool(context, shape.name), shape_(std::move(shape)), open_route_(std::move(open_route)) {}

bool TaskPool::retries(const Call& call, const Route& /*member*/) const {
  return call.deaths <= shape_.retries;
}

void TaskPool::after_dispatch() {
  ++changes_;
  // A worker that dies before it is alive has had no task, so no retry count would end the loop.
  std::optional<Failure> stillborn;
  std::erase_if(members_, [&](const auto& member) {
    if (member->end() && !member->was_alive()) stillborn = member->end();
    return member->end().has_value();
  });
  if (stillborn && members_.empty()) fail_ready_calls(*stillborn);

  const auto starting =
      std::ranges::count_if(members_, [](const auto& member) { return !member->was_alive(); });
  while (!stillborn && asking_ + starting < std::min(ready_.size(), kMaxComing)) lease();

  if (ready_.empty() && !members_.empty() && !std::exchange(timer_set_, true)) {
    context_.io.after(kIdleLease, [this, seen = changes_] {
      timer_set_ = false;
      if (seen == changes_) return give_back_idle();
      after_dispatch();
    });
  }
}

void TaskPool::lease() {
  const auto worker = context_.ids.next<ActorId>();
  ++asking_;
  context_.control.ask(
      [&](wire::Builder message) {
        auto spawn = message.initSpawn();
        spawn.setDriver(raw(context_.driver));
        spawn.initActors(1).set(0, raw(worker));
        spawn.setType(wire::text(shape_.name));
        wire::write(spawn.initRequest(), shape_.request);
      },
      [this, worker](wire::Reader answer) {
        --asking_;
        if (answer.isFailure()) return fail_ready_calls(wire::read(answer.getFailure()));
        add_member(open_route_(worker, wire::read(answer.getNames()[0])));
        dispatch();
      });
}

void TaskPool::give_back_idle() {
  std::erase_if(members_, [&](const auto& member) {
    if (member->weight() > 0) return false;
    context_.control.tell([&](wire::Builder message) { message.setKill(raw(member->actor())); });
    return true;
  });
}

}  // namespace rlrun::caller
