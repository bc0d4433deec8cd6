#include "runtime/head/control/driver_manager.hpp"

#include <fmt/format.h>

namespace rlrun::head {

void DriverStays::resume() {
  for (const auto& [id, driver] : drivers_.all()) {
    if (driver.ending) {
      books_.journal.post([this, id = id] { kill_actors(id); });
    } else if (driver.client != ClientId{}) {
      await_return(driver);
    } else {
      books_.journal.post([this, id = id] { close_if_abandoned(id); });
    }
  }
}

void DriverStays::open(const link::ReplyTo& asker, wire::OpenDriver::Reader request) {
  const Membership::Member* node = books_.nodes.on_machine(wire::read(request.getMachine()));
  const bool is_remote = node == nullptr;
  if (is_remote && request.hasHostname())
    node = books_.nodes.on_machine(books_.cluster.head.machine);
  if (node == nullptr) {
    return asker.fail(books_.journal,
                      {.text = fmt::format("cluster {} has no node yet that could take a driver",
                                           books_.cluster.name)});
  }
  const ClientId client{request.getClient()};
  if (drivers_.find(client) == nullptr) await_return(drivers_.open(request, node->id(), is_remote));
  asker.answer(books_.journal, [&](wire::Builder message) {
    write(message.initDriver(), drivers_.find(client)->id, *node);
  });
}

void DriverStays::write(wire::DriverInfo::Builder to, DriverId id,
                        const Membership::Member& node) const {
  to.setId(raw(id));
  books_.write(to.initCluster());
  to.setNode(node.join->getNode());
  to.setDaemon(node.join->getAddress());
}

void DriverStays::on_present(const Drivers::Driver& driver) {
  if (driver.told_to_stop) tell_to_stop(driver);
  const Membership::Member* node = books_.nodes.heir_of(driver.node);
  if (node == nullptr) return;
  books_.clients.send(
      driver.client, [&](wire::Builder message) { write(message.initDriver(), driver.id, *node); });
}

void DriverStays::on_node_joined(const Membership::Member& node) {
  for (const auto& [id, driver] : drivers_.all()) {
    if (books_.nodes.heir_of(driver.node) == &node) on_present(driver);
  }
}

void DriverStays::on_absent(const Drivers::Driver& driver) {
  const Membership::Member* node = books_.nodes.heir_of(driver.node);
  const bool is_beside_head = node != nullptr && node->join->getHostsHead() && !driver.is_remote;
  is_beside_head ? close(driver.id) : await_return(driver);
}

void DriverStays::await_return(const Drivers::Driver& driver) {
  books_.journal.after(books_.nodes.absence_limit(),
                       [this, id = driver.id, client = driver.client,
                        last = books_.clients.sessions().attempt_of(driver.client)] {
                         if (books_.clients.sessions().attempt_of(client) == last) close(id);
                       });
}

void DriverStays::close_if_abandoned(DriverId id) {
  const Drivers::Driver* driver = drivers_.find(id);
  if (driver == nullptr || drivers_.find(driver->console) != nullptr) return;
  for (const ActorId made : books_.roster.made_by(id)) {
    const Actor& actor = *books_.roster.find(made);
    if (actor.phase != Phase::DEAD && actor.spawn().getDetached()) return;
  }
  close(id);
}

void DriverStays::close(DriverId id, Action done) {
  Drivers::Driver* driver = drivers_.find(id);
  if (driver == nullptr) return;
  if (done) driver->on_end.push_back(std::move(done));
  if (drivers_.begin_ending(*driver)) kill_actors(id);
}

void DriverStays::close_attachment(std::uint64_t attachment, const Action& done) {
  std::vector<DriverId> attached;
  for (const auto& [id, driver] : drivers_.all()) {
    if (driver.client != ClientId{} && driver.about->getAttachment() == attachment) {
      attached.push_back(id);
    }
  }
  const Action one_less = countdown(attached.size() + 1, done);
  for (const DriverId id : attached) close(id, one_less);
  one_less();
}

bool DriverStays::stop_all(const Action& ended) {
  std::vector<Drivers::Driver*> running;
  for (const auto& [id, driver] : drivers_.all()) {
    if (driver.client != ClientId{} && !driver.about->getIsVisitor()) {
      running.push_back(drivers_.find(id));
    }
  }
  const Action one_less = countdown(running.size() + 1, ended);
  for (Drivers::Driver* driver : running) {
    driver->on_end.push_back(one_less);
    if (!std::exchange(driver->told_to_stop, true)) tell_to_stop(*driver);
  }
  one_less();
  return !running.empty();
}

void DriverStays::tell_to_stop(const Drivers::Driver& driver) {
  books_.clients.send(driver.client, [](wire::Builder message) { message.setStop(); });
}

void DriverStays::kill_actors(DriverId id) {
  teams_.forget(id);
  const std::vector<ActorId> actors = books_.roster.made_by(id);
  const Action one_less = countdown(actors.size() + 1, [this, id] { finish(id); });
  for (const ActorId actor : actors) lifecycle_.kill(actor, "ended with its driver", one_less);
  one_less();
}

void DriverStays::finish(DriverId id) {
  books_.roster.forget(id);
  lifecycle_.staffing().reservations().release_all_of(id);
  books_.supervisors.orphan_all_of(id);
  drivers_.erase(id);
  for (const Membership::Member* node : books_.nodes.all()) {
    list_to(link::daemon_client(node->id()));
  }
  for (const auto& [other, driver] : drivers_.all()) {
    if (driver.console != id) continue;
    books_.journal.post([this, other = other] { close_if_abandoned(other); });
  }
}

void DriverStays::list_to(ClientId daemon) {
  books_.clients.send(daemon,
                      [&](wire::Builder message) { drivers_.write(message.initLiveDrivers()); });
}

}  // namespace rlrun::head
