// The description of the cluster that the head sends to daemons and drivers.
#pragma once

#include "runtime/head/tables/cluster_spec.hpp"

namespace rlrun::head {

class ClusterInfo {
 public:
  explicit ClusterInfo(const ClusterSpec& spec) : spec_(spec) {}

  [[nodiscard]] const std::string& name() const { return spec_.name; }
  [[nodiscard]] const Address& head() const { return spec_.head; }
  /// Records the address of the daemon on the head's node. While the head process is suspended,
  /// that daemon answers the other nodes' heartbeats on its behalf.
  void set_deputy(Address deputy) { deputy_ = std::move(deputy); }

  void write(wire::ClusterInfo::Builder to) const {
    to.setId(raw(spec_.id));
    to.setName(wire::text(spec_.name));
    wire::write(to.initHead(), spec_.head);
    to.setNodeTimeout(spec_.node_timeout.count());
    to.setHeadPid(spec_.pid);
    to.setLauncherPid(spec_.launcher_pid);
    wire::write(to.initDeputy(), deputy_);
  }

 private:
  const ClusterSpec& spec_;
  Address deputy_;
};

}  // namespace rlrun::head
