#include "runtime/head/tables/drivers.hpp"

#include <ranges>

namespace rlrun::head {

wire::Address::Reader Drivers::Driver::files(const Membership& nodes) const {
  if (is_remote) return about->getFiles();
  const Membership::Member* home = nodes.heir_of(node);
  return home != nullptr ? home->join->getAddress() : wire::Address::Reader{};
}

Drivers::Drivers(Journal& journal, Clients& clients, DirectoryApi& directory_api)
    : journal_(journal), clients_(clients), directory_api_(directory_api) {
  journal_.declare(Kind::DRIVER, std::bind_front(&Drivers::describe, this));
  journal_.declare(Kind::LAST_DRIVER, [this](std::uint64_t /*id*/, wire::Record::Builder record) {
    record.setLastDriver(last_);
    return true;
  });
}

bool Drivers::describe(std::uint64_t id, wire::Record::Builder record) {
  const Driver* driver = find(DriverId{id});
  if (driver == nullptr) return false;
  auto to = record.initDriver();
  to.setClient(raw(driver->client));
  to.setNode(raw(driver->node));
  to.setConsole(raw(driver->console));
  if (driver->program) to.setProgram(*driver->program);
  to.setEnding(driver->ending);
  to.setAbout(*driver->about);
  to.setIsRemote(driver->is_remote);
  to.setRunFolder(wire::text(driver->run_folder));
  return true;
}

void Drivers::restore(const Records& records) {
  for (const auto& [id, record] : records.of(Kind::LAST_DRIVER)) last_ = record->getLastDriver();
  for (const auto& [id, record] : records.of(Kind::DRIVER)) {
    const auto from = record->getDriver();
    Driver& driver =
        add({DriverId{id}, ClientId{from.getClient()}, NodeId{from.getNode()},
             DriverId{from.getConsole()}, nullptr, from.getEnding(), wire::keep(from.getAbout()),
             from.getIsRemote(), wire::read(from.getRunFolder())});
    if (from.hasProgram()) set_program(driver, wire::keep(from.getProgram()));
  }
}

DriverId Drivers::next_id() {
  journal_.touch(Kind::LAST_DRIVER, 0);
  return DriverId{++last_};
}

Drivers::Driver& Drivers::add(Driver driver) {
  const DriverId id = driver.id;
  journal_.touch(Kind::DRIVER, id);
  if (driver.client != ClientId{}) {
    by_client_[driver.client] = id;
    clients_.add(driver.client);
    directory_api_.on_driver_settled(driver.client, driver.node);
  }
  return drivers_[id] = std::move(driver);
}

Drivers::Driver& Drivers::open(wire::OpenDriver::Reader about, NodeId node, bool is_remote) {
  const DriverId id = next_id();
  return add({.id = id,
              .client = ClientId{about.getClient()},
              .node = node,
              .console = id,
              .about = wire::keep(about),
              .is_remote = is_remote});
}

DriverId Drivers::open_detached(const Driver& creator) {
  Driver& driver = add({.id = next_id(),
                        .node = creator.node,
                        .console = creator.console,
                        .about = creator.about,
                        .is_remote = creator.is_remote});
  set_program(driver, creator.program);
  return driver.id;
}

void Drivers::set_program(Driver& driver, wire::Kept<wire::Program> program) {
  // Pin the driver's executable in the object store, but only at its first registration. A driver
  // registers again whenever it loads more shared libraries.
  if (!driver.program && program->getObject() != 0) {
    directory_api_.keep({ObjectId{program->getObject()}}, {});
  }
  driver.program = std::move(program);
  journal_.touch(Kind::DRIVER, driver.id);
}

void Drivers::set_run_folder(Driver& driver, std::string folder) {
  driver.run_folder = std::move(folder);
  journal_.touch(Kind::DRIVER, driver.id);
}

void Drivers::settle(Driver& driver, NodeId node) {
  driver.node = node;
  driver.has_no_daemon = false;
  journal_.touch(Kind::DRIVER, driver.id);
  directory_api_.on_driver_settled(driver.client, node);
}

void Drivers::give_up_daemon(Driver& driver) {
  driver.has_no_daemon = true;
  directory_api_.on_driver_settled(driver.client, {});
}

bool Drivers::begin_ending(Driver& driver) {
  journal_.touch(Kind::DRIVER, driver.id);
  return !std::exchange(driver.ending, true);
}

void Drivers::erase(DriverId id) {
  const Driver driver = std::move(drivers_.extract(id).mapped());
  journal_.touch(Kind::DRIVER, id);
  by_client_.erase(driver.client);
  for (const Action& waiter : driver.on_end) waiter();
  clients_.remove(driver.client);
  if (!driver.program || driver.program->getObject() == 0) return;
  journal_.then(
      [this, copy = ObjectId{driver.program->getObject()}] { directory_api_.let_go({copy}); });
}

Drivers::Driver* Drivers::find(DriverId driver) {
  const auto found = drivers_.find(driver);
  return found == drivers_.end() ? nullptr : &found->second;
}

Drivers::Driver* Drivers::find(ClientId client) {
  const auto found = by_client_.find(client);
  return found == by_client_.end() ? nullptr : find(found->second);
}

void Drivers::write(wire::LiveDrivers::Builder to) const {
  wire::write(to.initIds(drivers_.size()), std::views::keys(drivers_));
  to.setLast(last_);
}

ClientId Drivers::console_of(DriverId driver) {
  const Driver* owner = find(driver);
  const Driver* console = owner != nullptr ? find(owner->console) : nullptr;
  return console != nullptr ? console->client : ClientId{};
}

void Drivers::tell(DriverId driver, const Event& event) {
  clients_.send(console_of(driver), [&](wire::Builder message) {
    auto body = message.initEvent();
    body.setKind(wire::text(event.kind));
    body.setActor(wire::text(event.actor));
    body.setNode(wire::text(event.node));
    body.setText(wire::text(event.text));
  });
}

void Drivers::tell_all(const Event& event) {
  for (const auto& [client, id] : by_client_) tell(id, event);
}

}  // namespace rlrun::head
