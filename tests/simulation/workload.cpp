#include "simulation/workload.hpp"

#include "runtime/refs/value_wire.hpp"
#include "simulation/stream_workload.hpp"

namespace rlrun::simulation {

using Strategy = wire::Supervise::Strategy;

void Workload::do_something() {
  if (!driver_.is_ready()) return;
  if (supervisors_.empty()) return supervise();
  if (actors_.empty()) return spawn();
  switch (world_.below(28)) {
    case 0:
      return supervise();
    case 1:
    case 2:
      return spawn();
    case 3:
      return reserve();
    case 4:
    case 5:
      return driver_.put([this](refs::FuturePtr made) { world_.pick(objects_) = std::move(made); });
    case 6:
      return driver_.get({.refs = some_objects()});
    case 7:
    case 8:
      return call_any();
    case 9:
      return run_task();
    case 10:
      return resize();
    case 11:
    case 12:
      return gentle_ ? call() : disturb();
    case 13:
    case 14:
    case 15:
      return channel_workload_.do_something(some_objects());
    case 16:
    case 17:
    case 18:
    case 19:
      return call_coroutine();
    default:
      for (std::size_t calls = 1 + world_.below(4); calls > 0; --calls) call();
  }
}

std::vector<refs::FuturePtr> Workload::some_objects() {
  const refs::FuturePtr& object = world_.pick(objects_);
  return object ? std::vector{object} : std::vector<refs::FuturePtr>{};
}

void Workload::keep_result(const refs::FuturePtr& result) {
  if (result->settled()) return;
  result->on_settled([this, weak = std::weak_ptr(result)] {
    const refs::Value value = weak.lock()->value();
    if (!refs::has_objects(value)) return;
    world_.pick(objects_) =
        std::make_shared<refs::Future>(value.object ? value : value.refs[0]->value());
  });
}

void Workload::supervise() {
  const SupervisorId parent =
      supervisors_.empty() || world_.one_in(2) ? SupervisorId{} : world_.pick(supervisors_).first;
  const auto [id, strategy] = supervisors_.emplace_back(driver_.client->ids.next<SupervisorId>(),
                                                        static_cast<Strategy>(world_.below(3)));
  driver_.supervise(id, strategy, world_.one_in(4) ? world_.below(3) : 12, parent);
}

void Workload::spawn() {
  constexpr std::array kGpus{0.0, 0.0, 0.5, 1.0};
  spawn_in({}, world_.one_in(3) ? 2 + world_.below(2) : 1,
           {static_cast<double>(world_.below(2)), world_.pick(kGpus)}, {});
}

void Workload::spawn_in(placement::RequestId group, std::size_t count, const Resources& each,
                        refs::Value held) {
  const auto& picked = world_.pick(supervisors_);
  const SupervisorId supervisor = picked.first;
  const Strategy strategy = picked.second;
  const bool supervised = !world_.one_in(8);
  const bool is_gang = supervised && strategy == Strategy::ONE_FOR_ALL;
  const bool collective = is_gang && count > 1 && world_.one_in(2);
  const bool retry = !world_.one_in(3);
  const bool detached = world_.one_in(10);
  const bool has_limit = !gentle_ && world_.one_in(4);
  const bool has_snapshots = world_.one_in(2);
  const refs::Value arguments{.refs = some_objects()};
  driver_.spawn(
      count, is_gang, arguments,
      [=, this](wire::Spawn::Builder spawn) {
        wire::write(spawn.initRequest(), {.resources = each, .group = group});
        if (each.gpus == 0.5) wire::write(spawn.initEnvironment(1), {{"HALF_A_GPU", ""}});
        spawn.setSupervisor(supervised ? raw(supervisor) : 0);
        spawn.setCollective(collective);
        spawn.setRetry(retry);
        spawn.setSnapshot(has_snapshots);
        spawn.setMaxOpenCalls(1 + world_.below(4));
        spawn.setDetached(detached);
        if (detached) {
          std::ranges::copy(wire::read_ids<ActorId>(spawn.getActors()),
                            std::back_inserter(detached_));
        }
        spawn.setCallLimit(Duration(has_limit ? 500ms : 0ms).count());
      },
      [=, this, held = std::move(held)](const std::vector<ActorId>& ids) {
        for (const ActorId id : ids) actors_.push_back({id, has_limit, has_snapshots});
        if (count == 1) return;
        driver_.client->caller.group(ids[0]);
        // The driver's end must leave no detached member that it does not know.
        groups_.push_back({ids[0], retry, !gentle_ && !detached && !is_gang});
      });
}

void Workload::reserve() {
  caller::Client& client = *driver_.client;
  const refs::Value token{.object =
                              client.holds.announce(client.ids.next<ObjectId>(), 0, client.node())};
  const placement::GroupRequest request{std::vector<Resources>(2, {1, 1}),
                                        static_cast<Placement>(world_.below(4))};
  client.holds.when_published({token.object}, [=, this] {
    driver_.ask(
        [&](wire::Builder message) {
          message.initReserve().setId(raw(token.object->id));
          message.getReserve().setDriver(raw(driver_.client->driver));
          wire::write(message.getReserve(), request);
        },
        [=, this](wire::Reader answer) {
          if (answer.isFailure()) return;
          spawn_in(placement::RequestId{raw(token.object->id)}, 2, {1, 1}, token);
        });
  });
}

void Workload::call() {
  const ActorId actor = world_.pick(actors_).id;
  const auto method = world_.one_in(2) ? Method::add : static_cast<Method>(world_.below(4));
  const refs::FuturePtr result =
      driver_.call(driver_.submitter(actor), actor, false, method, world_.pick(actors_).id,
                   method == Method::keep ? some_objects() : std::vector<refs::FuturePtr>{});
  keep_result(result);
  if (!gentle_ && world_.one_in(20)) {
    driver_.io.after(world_.up_to(3ms), [result] { result->cancel(); });
  }
}

void Workload::call_coroutine() {
  for (std::size_t calls = 1 + world_.below(4); calls > 0; --calls) {
    const Actor actor = world_.pick(actors_);
    if (actor.has_snapshots) continue;
    if (world_.one_in(2)) {
      read_stream(driver_, actor.id);
      continue;
    }
    const refs::FuturePtr result = driver_.call(driver_.submitter(actor.id), actor.id, false,
                                                Method::ponder, world_.pick(actors_).id);
    if (!gentle_ && world_.one_in(4)) {
      driver_.io.after(world_.up_to(60ms), [result] { result->cancel(); });
    }
  }
}

void Workload::call_any() {
  if (groups_.empty()) return;
  const Group& group = world_.pick(groups_);
  caller::GroupView& view = driver_.client->caller.group(group.id);
  if (view.members.empty()) return;
  driver_.call(driver_.client->caller.pool_of(view), {}, group.retry, Method::add);
}

void Workload::run_task() {
  const int retries = static_cast<int>(world_.below(3));
  caller::Pool& pool = *driver_.client->caller.task_pool({"task", {.resources = {1}}, retries});
  const bool harms = !gentle_ && world_.one_in(5);
  keep_result(driver_.call(pool, {}, retries > 0, harms ? Method::poison : Method::make));
}

void Workload::resize() {
  if (groups_.empty()) return;
  const Group& group = world_.pick(groups_);
  if (!group.may_resize) return;
  driver_.ask([&](wire::Builder message) {
    auto resize = message.initResize();
    resize.setGroup(raw(group.id));
    resize.setSize(1 + world_.below(4));
    resize.setSeed(world_.any());
  });
}

void Workload::disturb() {
  const Actor actor = world_.pick(actors_);
  if (actor.has_limit || world_.one_in(3)) {
    driver_.call(driver_.submitter(actor.id), actor.id, false,
                 actor.has_limit ? Method::hang : Method::poison);
    return;
  }
  driver_.ask([&](wire::Builder message) {
    if (world_.one_in(4)) return message.setKill(raw(actor.id));
    message.initRestart().setActor(raw(actor.id));
    message.getRestart().setNonce(world_.any());
  });
}

}  // namespace rlrun::simulation
