#include "runtime/head/control/log_relay.hpp"

#include "base/text.hpp"

namespace rlrun::head {

void relay_output(Books& books, wire::Output::Reader output) {
  const Membership::Member* node = books.nodes.find(NodeId{output.getNode()});
  books.cluster.log({wire::read(output.getName()), node != nullptr ? node->offer.node.hostname : "",
                     output.getIsStderr() ? logs::Stream::err : logs::Stream::out,
                     std::string(wire::view(output.getLines()))});
  if (output.getActor() == 0) return;
  Actor* actor = books.roster.find(ActorId{output.getActor()});
  if (actor != nullptr && output.getIsStderr()) {
    add_to_last_lines(actor->last_lines, wire::view(output.getLines()));
  }
  const ClientId console = books.drivers.console_of(DriverId{output.getDriver()});
  if (books.clients.sessions().link_of(console) != LinkId{}) {
    return books.clients.send(console, [&](wire::Builder copy) { copy.setOutput(output); });
  }
  books.clients.send(link::daemon_client(NodeId{output.getNode()}), [&](wire::Builder message) {
    message.initOutputTaken().setActor(output.getActor());
    message.getOutputTaken().setBytes(output.getLines().size());
  });
}

void relay_credit(Books& books, wire::OutputTaken::Reader taken) {
  books.clients.send(link::daemon_client(NodeId{taken.getNode()}),
                     [&](wire::Builder copy) { copy.setOutputTaken(taken); });
}

void give_back_all_credit(Books& books, NodeId node) {
  books.clients.send(link::daemon_client(node),
                     [](wire::Builder message) { message.initOutputTaken(); });
}

}  // namespace rlrun::head
