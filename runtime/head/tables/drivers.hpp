// The table of drivers, the user programs connected to the cluster. It also sends them events.
//
// Detached actors belong to a placeholder driver, which names an executable for them to run but has
// no process of its own.
#pragma once

#include <map>
#include <string>

#include "runtime/head/tables/clients.hpp"
#include "runtime/head/tables/membership.hpp"

namespace rlrun::head {

class Drivers {
 public:
  /// The head's record of one driver.
  struct Driver {
    DriverId id{};
    ClientId client{};
    NodeId node{};  ///< The node whose daemon counts the driver's holds on objects.
    /// The driver that prints the output of this driver's actors, normally this driver itself.
    /// Detached actors are owned by a placeholder driver with no process, so their output goes to
    /// the real driver that created them.
    DriverId console{};
    /// How to run the driver's executable. The driver sends it before its first spawn.
    wire::Kept<wire::Program> program{};
    bool ending = false;
    /// The driver's registration request. Detached actors are owned by a placeholder driver record,
    /// which shares the request of the real driver that created them.
    wire::Kept<wire::OpenDriver> about{};
    /// Whether the driver runs on a host outside the cluster. It then uses the object store of
    /// `node`.
    bool is_remote = false;
    std::string run_folder{};
    std::vector<Action> on_end{};
    /// Whether the driver was asked to stop. This is not journaled, since the client that asked
    /// repeats its request to a restarted head.
    bool told_to_stop = false;
    /// Whether the head has stopped waiting for a daemon to replace that of `node`.
    bool has_no_daemon = false;

    /// Returns the address of the file server for the driver's host, or an empty one if it has
    /// none.
    [[nodiscard]] wire::Address::Reader files(const Membership& nodes) const;
  };

  Drivers(Journal& journal, Clients& clients, DirectoryApi& directory_api);
  void restore(const Records& records);

  Driver& open(wire::OpenDriver::Reader about, NodeId node, bool is_remote);
  /// Creates a placeholder driver, with no process, to own the detached actors that `creator` is
  /// spawning.
  DriverId open_detached(const Driver& creator);
  void set_program(Driver& driver, wire::Kept<wire::Program> program);
  void set_run_folder(Driver& driver, std::string folder);
  /// Records that the driver has registered its holds with the daemon of `node`.
  void settle(Driver& driver, NodeId node);
  /// Stops keeping objects for a driver whose daemon has not been replaced.
  void give_up_daemon(Driver& driver);
  /// Marks the driver as ending. Returns false if it already was.
  bool begin_ending(Driver& driver);
  void erase(DriverId id);

  /// Returns the driver, or null if it is gone.
  Driver* find(DriverId driver);
  Driver* find(ClientId client);
  [[nodiscard]] const std::map<DriverId, Driver>& all() const { return drivers_; }
  void write(wire::LiveDrivers::Builder to) const;

  /// Returns the client that displays the output of `driver`'s actors, or a zero id if that client
  /// or `driver` is gone.
  ClientId console_of(DriverId driver);
  /// A cluster event to report to drivers, such as an actor's death or a node's loss.
  struct Event {
    std::string kind, actor, node, text;
  };
  void tell(DriverId driver, const Event& event);
  void tell_all(const Event& event);

 private:
  bool describe(std::uint64_t id, wire::Record::Builder record);
  DriverId next_id();
  Driver& add(Driver driver);

  Journal& journal_;
  Clients& clients_;
  DirectoryApi& directory_api_;
  std::map<DriverId, Driver> drivers_;
  std::map<ClientId, DriverId> by_client_;
  std::uint64_t last_ = 0;
};

}  // namespace rlrun::head
