#include "runtime/head/control/driver_manager.hpp"

#include <fmt/format.h>

namespace rlrun::head {
namespace {

/// Returns whether the driver is running, and has not connected only to call existing actors.
bool takes_stop_requests(const Drivers::Driver& driver) {
  return driver.client != ClientId{} && !driver.about->getIsClientOnly();
}

}  // namespace

void DriverManager::resume() {
  for (const auto& [id, driver] : tables_.drivers.all()) {
    if (driver.ending) {
      journal_.post([this, id = id] { kill_actors(id); });
    } else if (driver.client != ClientId{}) {
      await_return(driver);
      await_daemon(driver);
    } else {
      journal_.post([this, id = id] { close_if_abandoned(id); });
    }
  }
}

void DriverManager::open(const link::ReplyTo& reply_to, wire::OpenDriver::Reader request) {
  const Membership::Member* node = tables_.nodes.on_machine(wire::read(request.getMachine()));
  const bool is_remote = node == nullptr;
  if (is_remote && request.hasHostname())
    node = tables_.nodes.on_machine(tables_.info.head().machine);
  if (node == nullptr) {
    return reply_to.fail(journal_,
                         {.text = fmt::format("cluster {} has no node yet that could take a driver",
                                              tables_.info.name())});
  }
  const ClientId client{request.getClient()};
  if (tables_.drivers.find(client) == nullptr)
    await_return(tables_.drivers.open(request, node->id(), is_remote));
  reply_to.answer(journal_, [&](wire::Builder message) {
    write(message.initDriver(), tables_.drivers.find(client)->id, *node);
  });
}

void DriverManager::write(wire::DriverInfo::Builder to, DriverId id,
                          const Membership::Member& node) const {
  to.setId(raw(id));
  tables_.info.write(to.initCluster());
  to.setNode(node.join->getNode());
  to.setDaemon(node.join->getAddress());
}

void DriverManager::on_present(const Drivers::Driver& driver) {
  if (driver.told_to_stop) tell_to_stop(driver);
  const Membership::Member* node = tables_.nodes.heir_of(driver.node);
  if (node == nullptr) {
    if (!driver.has_no_daemon) return;
    return tables_.clients.send(driver.client,
                                [](wire::Builder message) { message.setNoDaemon(); });
  }
  tables_.clients.send(
      driver.client, [&](wire::Builder message) { write(message.initDriver(), driver.id, *node); });
}

void DriverManager::on_node_joined(const Membership::Member& node) {
  for (const auto& [id, driver] : tables_.drivers.all()) {
    if (tables_.nodes.heir_of(driver.node) == &node) on_present(driver);
  }
}

void DriverManager::on_node_lost() {
  for (const auto& [id, driver] : tables_.drivers.all()) await_daemon(driver);
}

void DriverManager::await_daemon(const Drivers::Driver& driver) {
  if (driver.client == ClientId{} || tables_.nodes.heir_of(driver.node) != nullptr) return;
  journal_.after(join_timeout_, [this, id = driver.id, node = driver.node] {
    Drivers::Driver* same = tables_.drivers.find(id);
    if (same == nullptr || same->node != node || tables_.nodes.heir_of(node) != nullptr) return;
    tables_.drivers.give_up_daemon(*same);
    on_present(*same);
  });
}

void DriverManager::on_absent(const Drivers::Driver& driver) {
  const Membership::Member* node = tables_.nodes.heir_of(driver.node);
  const bool is_beside_head = node != nullptr && node->join->getHostsHead() && !driver.is_remote;
  is_beside_head ? close(driver.id) : await_return(driver);
}

void DriverManager::await_return(const Drivers::Driver& driver) {
  journal_.after(tables_.nodes.absence_limit(),
                 [this, id = driver.id, client = driver.client,
                  last = tables_.clients.sessions().attempt_of(driver.client)] {
                   if (tables_.clients.sessions().attempt_of(client) == last) close(id);
                 });
}

void DriverManager::close_if_abandoned(DriverId id) {
  const Drivers::Driver* driver = tables_.drivers.find(id);
  if (driver == nullptr || tables_.drivers.find(driver->console) != nullptr) return;
  for (const ActorId made : tables_.actor_table.made_by(id)) {
    const Actor& actor = *tables_.actor_table.find(made);
    if (actor.state->phase != Phase::DEAD && actor.spawn().getDetached()) return;
  }
  close(id);
}

void DriverManager::close(DriverId id, Action done) {
  Drivers::Driver* driver = tables_.drivers.find(id);
  if (driver == nullptr) return;
  if (done) driver->on_end.push_back(std::move(done));
  if (tables_.drivers.begin_ending(*driver)) kill_actors(id);
}

void DriverManager::close_attachment(std::uint64_t attachment, const Action& done) {
  std::vector<DriverId> attached;
  for (const auto& [id, driver] : tables_.drivers.all()) {
    if (driver.client != ClientId{} && driver.about->getAttachment() == attachment) {
      attached.push_back(id);
    }
  }
  const Action one_less = countdown(attached.size() + 1, done);
  for (const DriverId id : attached) close(id, one_less);
  one_less();
}

bool DriverManager::stop_all(const Action& ended) {
  std::vector<Drivers::Driver*> running;
  for (const auto& [id, driver] : tables_.drivers.all()) {
    if (takes_stop_requests(driver)) running.push_back(tables_.drivers.find(id));
  }
  const Action one_less = countdown(running.size() + 1, ended);
  for (Drivers::Driver* driver : running) {
    driver->on_end.push_back(one_less);
    if (!std::exchange(driver->told_to_stop, true)) tell_to_stop(*driver);
  }
  one_less();
  return !running.empty();
}

void DriverManager::warn_of_time_limit() {
  for (const auto& [id, driver] : tables_.drivers.all()) {
    if (!takes_stop_requests(driver)) continue;
    tables_.clients.send(driver.client, [](wire::Builder message) { message.setTimeIsShort(); });
  }
}

void DriverManager::tell_to_stop(const Drivers::Driver& driver) {
  tables_.clients.send(driver.client, [](wire::Builder message) { message.setStop(); });
}

void DriverManager::kill_actors(DriverId id) {
  group_manager_.forget(id);
  const std::vector<ActorId> actors = tables_.actor_table.made_by(id);
  const Action one_less = countdown(actors.size() + 1, [this, id] { finish(id); });
  for (const ActorId actor : actors) lifecycle_.kill(actor, "ended with its driver", one_less);
  one_less();
}

void DriverManager::finish(DriverId id) {
  tables_.actor_table.forget(id);
  placement_groups_.release_all_of(id);
  tables_.supervisors.orphan_all_of(id);
  tables_.drivers.erase(id);
  for (const Membership::Member* node : tables_.nodes.all()) {
    list_to(link::daemon_client(node->id()));
  }
  for (const auto& [other, driver] : tables_.drivers.all()) {
    if (driver.console != id) continue;
    journal_.post([this, other = other] { close_if_abandoned(other); });
  }
}

void DriverManager::list_to(ClientId daemon) {
  tables_.clients.send(
      daemon, [&](wire::Builder message) { tables_.drivers.write(message.initLiveDrivers()); });
}

}  // namespace rlrun::head
