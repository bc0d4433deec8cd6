// The programs that use a cluster, and what the head tells them.
//
// Detached actors belong to a driver of their own, which has a program but no process.
#pragma once

#include <map>
#include <string>

#include "runtime/head/tables/clients.hpp"
#include "runtime/head/tables/membership.hpp"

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
    wire::Kept<wire::OpenDriver> about{};  ///< For detached actors, their maker's.
    bool is_remote = false;                ///< It runs on no node, and uses the store of `node`.
    std::string run_folder{};
    std::vector<Action> on_end{};
    bool told_to_stop = false;  ///< Not journalled: whoever waits for it asks again.

    /// Who serves its host's files. Empty if no one does.
    [[nodiscard]] wire::Address::Reader files(const Membership& nodes) const;
  };

  Drivers(Journal& journal, Clients& clients, DirectoryApi& directory_api);
  void restore(const Records& records);

  Driver& open(wire::OpenDriver::Reader about, NodeId node, bool is_remote);
  DriverId open_detached(const Driver& maker);
  void set_program(Driver& driver, wire::Kept<wire::Program> program);
  void set_run_folder(Driver& driver, std::string folder);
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
  DirectoryApi& directory_api_;
  std::map<DriverId, Driver> drivers_;
  std::map<ClientId, DriverId> by_client_;
  std::uint64_t last_ = 0;
};

}  // namespace rlrun::head
