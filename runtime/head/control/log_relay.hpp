// Actors' output, on its way from a daemon to the log and a driver, and the credit for it on its
// way back.
//
// Lines that are under way when a link breaks are lost, so their credit is then given back.
#pragma once

#include "runtime/head/tables/cluster_state.hpp"

namespace rlrun::head {

void relay_output(ClusterState& cluster_state, wire::Output::Reader output);
void relay_credit(ClusterState& cluster_state, wire::OutputTaken::Reader taken);
void give_back_all_credit(ClusterState& cluster_state, NodeId node);

}  // namespace rlrun::head
