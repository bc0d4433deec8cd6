#include "runtime/caller/client.hpp"

namespace rlrun::caller {

Client::Client(link::Io& io, link::RpcClient& head, wire::DriverInfo::Reader info,
               const Identity& identity)
    : driver(DriverId{info.getId()}),
      node_timeout(info.getCluster().getNodeTimeout()),
      ids(identity.seed),
      control(head),
      directory(io, wire::read(info.getCluster().getHead()), link::Target::directory, head.peer()),
      store(io, wire::read(info.getDaemon()), link::Target::store,
            "the object store of " + wire::read(info.getNode().getHostname())),
      holds(io, wire::read(info.getDaemon()), identity.client),
      context_{
          io, control, holds, ids, driver, identity.client,
          identity.machine.empty() ? wire::read(info.getDaemon().getMachine()) : identity.machine,
          // Retry broken connections for twice the node heartbeat timeout, so that the head has
          // time to declare an unresponsive node dead before this process gives up.
          node_timeout == Duration::zero() ? forever : 2 * node_timeout, identity.depth,
          identity.is_driver},
      node_(NodeId{info.getNode().getId()}),
      daemon_(wire::read(info.getDaemon())) {
  // A worker retries its connection to the head forever. It needs no timeout: if the head stays
  // unreachable, the node's heartbeats time out, and the node kills its workers.
  const Duration patience = identity.is_driver ? context_.patience : forever;
  control.set_patience(patience);
  directory.set_patience(patience);
  directory.introduce_as(identity.client);
  control.introduce_as(identity.client);
  control.on_open([this] {
    caller.restate();
    if (on_restate) on_restate();
  });
  control.on_notice([this](wire::Reader message) {
    if (message.isDriver()) return follow(message.getDriver());
    if (message.isNoDaemon()) return holds.give_up();
    if (!caller.on_notice(message) && on_notice) on_notice(message);
  });
  control.on_lost([this](const Failure& why) {
    caller.on_head_lost(why);
    holds.give_up();
  });
}

void Client::follow(wire::DriverInfo::Reader info) {
  const NodeId node{info.getNode().getId()};
  if (std::exchange(node_, node) == node) return;
  daemon_ = wire::read(info.getDaemon());
  store.move_to(daemon_);
  holds.move_to(daemon_, [this, node] {
    if (node != node_) return;
    control.ask([&](wire::Builder message) { message.setSettled(raw(node)); },
                [](wire::Reader /*answer*/) {});
  });
  if (on_new_daemon) on_new_daemon();
}

ChannelClient& Client::channels_of(NodeId node, const Address& daemon,
                                   const std::string& hostname) {
  return channels_.try_emplace(node, context_, node, daemon, hostname).first->second;
}

}  // namespace rlrun::caller
