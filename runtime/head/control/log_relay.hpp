// Relays actors' output from daemons to the log and to drivers. For flow control, it relays the
// drivers' acknowledgements back to the daemons.
//
// Lines in flight are lost when a link breaks, and would never be acknowledged. So after a
// reconnect, all output that a daemon has sent counts as acknowledged.
#pragma once

#include "runtime/head/tables/actor_table.hpp"
#include "runtime/head/tables/clients.hpp"
#include "runtime/head/tables/drivers.hpp"
#include "runtime/head/tables/membership.hpp"
#include "runtime/logs/cluster_log.hpp"

namespace rlrun::head {

class LogRelay {
 public:
  /// References to the head's state tables, such as its nodes and clients, that the log relay uses.
  struct Tables {
    const Membership& nodes;
    Clients& clients;
    Drivers& drivers;
    ActorTable& actor_table;
  };

  LogRelay(Tables tables, std::function<void(logs::Entry)> log)
      : tables_(tables), log_(std::move(log)) {}

  void relay_output(wire::Output::Reader output);
  void relay_credit(wire::OutputTaken::Reader taken);
  void give_back_all_credit(NodeId node);

 private:
  Tables tables_;
  std::function<void(logs::Entry)> log_;
};

}  // namespace rlrun::head
