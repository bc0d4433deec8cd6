// Relays actors' output from daemons to the log and to drivers, and relays flow-control credit back
// to the daemons.
//
// Lines in flight when a link breaks are lost, so all credit is returned after a reconnect.
#pragma once

#include "runtime/head/tables/cluster_state.hpp"

namespace rlrun::head {

void relay_output(ClusterState& cluster_state, wire::Output::Reader output);
void relay_credit(ClusterState& cluster_state, wire::OutputTaken::Reader taken);
void give_back_all_credit(ClusterState& cluster_state, NodeId node);

}  // namespace rlrun::head
