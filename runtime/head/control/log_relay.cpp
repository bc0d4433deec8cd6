#include "runtime/head/control/log_relay.hpp"

#include "base/text.hpp"

namespace rlrun::head {

void relay_output(ClusterState& cluster_state, wire::Output::Reader output) {
  const Membership::Member* node = cluster_state.nodes.find(NodeId{output.getNode()});
  cluster_state.cluster.log({wire::read(output.getName()),
                             node != nullptr ? node->offer.node.hostname : "",
                             output.getIsStderr() ? logs::Stream::err : logs::Stream::out,
                             std::string(wire::view(output.getLines()))});
  if (output.getActor() == 0) return;
  Actor* actor = cluster_state.actor_table.find(ActorId{output.getActor()});
  if (actor != nullptr && output.getIsStderr()) {
    add_to_last_lines(actor->last_lines, wire::view(output.getLines()));
  }
  const ClientId console = cluster_state.drivers.console_of(DriverId{output.getDriver()});
  if (cluster_state.clients.sessions().link_of(console) != LinkId{}) {
    return cluster_state.clients.send(console, [&](wire::Builder copy) { copy.setOutput(output); });
  }
  cluster_state.clients.send(link::daemon_client(NodeId{output.getNode()}),
                             [&](wire::Builder message) {
                               message.initOutputTaken().setActor(output.getActor());
                               message.getOutputTaken().setBytes(output.getLines().size());
                             });
}

void relay_credit(ClusterState& cluster_state, wire::OutputTaken::Reader taken) {
  cluster_state.clients.send(link::daemon_client(NodeId{taken.getNode()}),
                             [&](wire::Builder copy) { copy.setOutputTaken(taken); });
}

void give_back_all_credit(ClusterState& cluster_state, NodeId node) {
  cluster_state.clients.send(link::daemon_client(node),
                             [](wire::Builder message) { message.initOutputTaken(); });
}

}  // namespace rlrun::head
