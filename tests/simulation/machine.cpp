#include "simulation/machine.hpp"

namespace rlrun::simulation {

using node::Ending;

Daemon::Daemon(Stage& stage, MachineSpec spec, std::uint32_t attempt,
               std::function<void(Ending)> on_ended)
    : stage_(stage),
      spec_(spec),
      on_ended_(std::move(on_ended)),
      process_(stage.world, stage.network, spec.number,
               fmt::format("daemon{}@{}", spec.number, attempt)) {
  const auto node = describe(attempt);
  stage.checker.on_store(NodeId{node->getNode().getId()},
                         [this](ObjectId id) { return services_->store().local_store().has(id); });
  services_.emplace(
      node::Services::Spec{node,
                           stage.head,
                           "",
                           {process_.name(), {1U << 20U, 1000}, "/nowhere"},
                           spec.node_timeout,
                           30s,
                           stage.world.any(),
                           [this](Ending /*ending*/, const std::string& why) {
                             require(!stage_.checker.gentle, "S3: {} ends: {}", process_.name(),
                                     why);
                           },
                           [this](Ending ending) { die(ending); },
                           spec.number == 0 ? stage.vouch_for_head : nullptr},
      [this]() -> link::Io& { return process_.add_service(); }, workers_io_, *this, nullptr);
  process_.listen();
  services_->join();
}

wire::Kept<wire::Join> Daemon::describe(std::uint32_t attempt) const {
  placement::NodeResources offer{{fmt::format("node{}", spec_.number),
                                  {spec_.cpus, static_cast<double>(spec_.gpus)},
                                  {},
                                  stage_.world.any() | 1U}};
  for (int gpu = 0; gpu < spec_.gpus; ++gpu) offer.gpus.push_back({std::to_string(gpu)});
  return wire::build<wire::Join>([&](wire::Join::Builder join) {
    wire::write(join, offer);
    wire::write(join.initAddress(), process_.address());
    join.setHostsHead(spec_.number == 0);
    join.setLauncher(spec_.number);
    join.setAttempt(attempt);
  });
}

void Daemon::die(Ending ending) {
  if (!is_alive()) return;
  process_.kill();
  stage_.world.after(stage_.world.up_to(5ms), [this, ending] {
    end_all_workers();
    on_ended_(ending);
  });
}

void Daemon::start(wire::Kept<wire::WorkerSpec> worker_spec, Listener& listener) {
  listener_ = &listener;
  const auto start = worker_spec->getStart();
  const ActorId actor{start.getActor()};
  // A shim freezes such a worker before it has done anything.
  if (stage_.world.now() >= lease_end_ && spec_.fences) return void(unborn_[actor] = worker_spec);
  Worker& worker = all_workers_.emplace_back(
      stage_, spec_.number, worker_spec, [this, actor] { end_worker(actor, workers_.at(actor)); });
  auto variables = wire::read(start.getEnvironment());
  stage_.checker.on_start(worker.process(), actor, start.getIncarnation(),
                          {start.getCpus(), spec_.cpus, variables.contains("HALF_A_GPU") ? 0.5 : 1,
                           wire::read(start.getGpuIds())});
  workers_[actor] = &worker;
  const std::uint16_t port = start.getCollective() && !variables.contains("MASTER_PORT") ? 1 : 0;
  workers_io_.post([this, actor, port] { listener_->on_started(actor, 1, port); });
}

void Daemon::kill(ActorId actor) {
  if (unborn_.erase(actor) > 0) {
    return workers_io_.post([this, actor] { listener_->on_exit(actor, "was killed", {}); });
  }
  const auto found = workers_.find(actor);
  if (found == workers_.end() || (!spec_.fences && stage_.world.now() >= lease_end_)) return;
  World& world = stage_.world;
  world.after(world.up_to(world.one_in(5) ? 500ms : 3ms),
              [this, actor, which = found->second] { end_worker(actor, which); });
}

void Daemon::crash_any_worker() {
  if (workers_.empty()) return;
  const auto [actor, worker] = *std::next(workers_.begin(), stage_.world.below(workers_.size()));
  end_worker(actor, worker);
}

void Daemon::pause_any_worker(Duration time) {
  if (workers_.empty()) return;
  Worker* worker = std::next(workers_.begin(), stage_.world.below(workers_.size()))->second;
  worker->process().pause();
  stage_.world.after(time, [worker] { worker->process().resume(); });
}

std::optional<node::Observation> Daemon::observe(ActorId actor) const {
  const auto found = workers_.find(actor);
  if (found == workers_.end() || stage_.world.now() >= lease_end_) return std::nullopt;
  return node::Observation{found->second->process().is_paused(), found->second->running()};
}

void Daemon::freeze(ActorId actor) {
  if (!frozen_.insert(actor).second) return;
  workers_.at(actor)->process().pause();
  stage_.checker.on_freeze(actor);
}

void Daemon::end_worker(ActorId actor, const Worker* which) {
  const auto found = workers_.find(actor);
  if (found == workers_.end() || found->second != which) return;
  found->second->process().kill();
  workers_.erase(found);
  if (frozen_.erase(actor) == 0) stage_.checker.on_exit(actor);
  workers_io_.post([this, actor, which] { listener_->on_exit(actor, "died", which->remains()); });
}

void Daemon::end_all_workers() {
  while (!workers_.empty()) end_worker(workers_.begin()->first, workers_.begin()->second);
}

void Daemon::set_lease(const node::LeaseTerm& term) {
  World& world = stage_.world;
  lease_end_ = term.end;
  if (!spec_.fences) return;
  // Outside the lease's turn, since a worker that thaws takes its own turns at once.
  world.after({}, [this] {
    for (const ActorId actor : std::set(frozen_)) {
      if (stage_.world.now() >= lease_end_ || frozen_.erase(actor) == 0) continue;
      stage_.checker.on_thaw(workers_.at(actor)->process(), actor);
      workers_.at(actor)->process().resume();
    }
  });
  workers_io_.post([this] {
    for (const auto& [actor, worker_spec] : std::exchange(unborn_, {}))
      start(worker_spec, *listener_);
  });
  // As late as a shim may be. A term may have expired already, if a pause held up the head's
  // answer.
  world.after(std::max(term.limit - world.now(), Duration::zero()), [this, term] {
    if (lease_end_ != term.end) return;
    if (resumed_ < term.start) return end_all_workers();
    for (const auto& [actor, worker] : workers_) freeze(actor);
  });
}

void Machine::start_daemon() {
  if (crashed_) return;
  daemons_.emplace_back(stage_, spec_, daemons_.size(), [this](Ending ending) {
    if (ending != Ending::cut_off) return;
    // Some take longer than the grace period of the holds that the last one counted.
    World& world = stage_.world;
    world.after(world.up_to(world.one_in(4) ? 6s : 50ms), [this] { start_daemon(); });
  });
}

void Machine::crash() {
  crashed_ = true;
  daemon().die(Ending::no_cluster);
}

}  // namespace rlrun::simulation
