// The programs that use a cluster, and what the head tells them.
//
// Detached actors belong to a driver of their own, which has a program but no process.
#pragma once

#include <map>
#include <string>

#include "runtime/head/clients.hpp"

namespace rlrun::head {

class Drivers {
 public:
  struct Driver {
    DriverId id{};
    ClientId client{};
    NodeId node{};
    DriverId console{};                   ///< Who is shown its actors' output: mostly itself.
    wire::Kept<wire::Program> program{};  ///< Sent before its first spawn.
    bool ending = false;
    std::vector<Action> on_end{};
    bool told_to_stop = false;  ///< Not journalled: whoever waits for it asks again.
  };

  Drivers(Journal& journal, Clients& clients, Keeper& keeper);
  void restore(const Records& records);

  Driver& open(ClientId client, NodeId node);
  DriverId open_detached(const Driver& maker);
  void set_program(Driver& driver, wire::Kept<wire::Program> program);
  /// False if it had begun already.
  bool begin_ending(Driver& driver);
  void erase(DriverId id);

  /// Null if it is gone.
  Driver* find(DriverId driver);
  Driver* find(ClientId client);
  [[nodiscard]] const std::map<DriverId, Driver>& all() const { return drivers_; }
  void write(wire::LiveDrivers::Builder to) const;

  /// None if that driver is gone.
  ClientId console_of(DriverId driver);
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
  Keeper& keeper_;
  std::map<DriverId, Driver> drivers_;
  std::map<ClientId, DriverId> by_client_;
  std::uint64_t last_ = 0;
};

}  // namespace rlrun::head
