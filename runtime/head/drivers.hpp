// The programs that use a cluster, and what the head tells them.
#pragma once

#include <map>
#include <string>

#include "runtime/link/links.hpp"

namespace rlrun::head {

class Drivers {
 public:
  struct Driver {
    LinkId link{};
    wire::Kept<wire::Program> program{};  ///< Sent before its first spawn.
    bool ending = false;
  };

  explicit Drivers(link::Links& links) : links_(links) {}

  /// A driver is known by its link.
  static DriverId id_of(LinkId link) { return DriverId{raw(link)}; }
  void open(LinkId link) { drivers_[id_of(link)] = {link}; }
  void erase(DriverId driver) { drivers_.erase(driver); }
  /// Null if it is gone.
  Driver* find(DriverId driver);

  struct Event {
    std::string kind, actor, node, text;
  };
  void tell(DriverId driver, const Event& event);
  void tell_all(const Event& event);

 private:
  link::Links& links_;
  std::map<DriverId, Driver> drivers_;
};

}  // namespace rlrun::head
