#include "runtime/head/control/status.hpp"

namespace rlrun::head {
namespace {

void write_actors(capnp::List<wire::ActorState>::Builder list,
                  const std::vector<const Actor*>& actors) {
  for (unsigned index = 0; const Actor* actor : actors) {
    write(list[index], *actor);
    auto details = list[index++].initDetails();
    details.setDriver(raw(actor->driver));
    wire::write(details.initResources(), actor->state->request.resources);
    if (!actor->state->actor_group) continue;
    details.setSupervisor(actor->spawn().getSupervisor());
    details.setDetached(actor->spawn().getDetached());
    details.setNode(raw(actor->state->assignment.node));
    wire::write(details.initGpuIds(actor->state->assignment.gpu_ids.size()),
                actor->state->assignment.gpu_ids);
  }
}

void write_drivers(wire::Status::Builder status, const ClusterState& cluster_state) {
  std::vector<const Drivers::Driver*> running;
  for (const auto& [id, driver] : cluster_state.drivers.all()) {
    if (driver.client != ClientId{}) running.push_back(&driver);
  }
  auto list = status.initDrivers(running.size());
  for (unsigned index = 0; const Drivers::Driver* driver : running) {
    auto to = list[index++];
    to.setId(raw(driver->id));
    to.setAbout(*driver->about);
    to.setIsRemote(driver->is_remote);
    to.setRunFolder(wire::text(driver->run_folder));
    to.setFiles(driver->files(cluster_state.nodes));
  }
}

}  // namespace

void write_status(wire::Status::Builder status, const ClusterState& cluster_state,
                  const placement::Scheduler& scheduler,
                  const PlacementGroupManager& placement_groups) {
  for (auto node : status.getNodes()) {
    wire::write(node.initTaken(), scheduler.taken_on(NodeId{node.getNode().getId()}));
  }
  const std::vector<const Actor*> all = cluster_state.actor_table.all();
  std::vector<const Actor*> actors;
  std::vector<const Actor*> workers;
  for (const Actor* actor : all) {
    if (!actor->is_leased()) actors.push_back(actor);
    if (actor->is_leased() && actor->state->has_process) workers.push_back(actor);
  }
  write_actors(status.initActors(actors.size()), actors);
  write_actors(status.initWorkers(workers.size()), workers);
  write_drivers(status, cluster_state);
  cluster_state.supervisors.write(status);
  placement_groups.write(status);
  cluster_state.incidents.write(status.initSummary());
  const GpuMeter::Seconds seconds = cluster_state.gpu_meter.read(all);
  wire::write(status.initGpuSeconds(seconds.size()), seconds);
}

}  // namespace rlrun::head
