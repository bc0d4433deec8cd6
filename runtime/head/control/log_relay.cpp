#include "runtime/head/control/log_relay.hpp"

#include "base/text.hpp"

namespace rlrun::head {

void LogRelay::relay_output(wire::Output::Reader output) {
  const Membership::Member* node = tables_.nodes.find(NodeId{output.getNode()});
  log_({wire::read(output.getName()), node != nullptr ? node->offer.node.hostname : "",
        output.getIsStderr() ? logs::Stream::err : logs::Stream::out,
        std::string(wire::view(output.getLines()))});
  if (output.getActor() == 0) return;
  Actor* actor = tables_.actor_table.find(ActorId{output.getActor()});
  if (actor != nullptr && output.getIsStderr()) {
    add_to_last_lines(actor->last_lines, wire::view(output.getLines()));
  }
  const ClientId console = tables_.drivers.console_of(DriverId{output.getDriver()});
  if (tables_.clients.sessions().link_of(console) != LinkId{}) {
    return tables_.clients.send(console, [&](wire::Builder copy) { copy.setOutput(output); });
  }
  tables_.clients.send(link::daemon_client(NodeId{output.getNode()}), [&](wire::Builder message) {
    message.initOutputTaken().setActor(output.getActor());
    message.getOutputTaken().setBytes(output.getLines().size());
  });
}

void LogRelay::relay_credit(wire::OutputTaken::Reader taken) {
  tables_.clients.send(link::daemon_client(NodeId{taken.getNode()}),
                       [&](wire::Builder copy) { copy.setOutputTaken(taken); });
}

void LogRelay::give_back_all_credit(NodeId node) {
  tables_.clients.send(link::daemon_client(node),
                       [](wire::Builder message) { message.initOutputTaken(); });
}

}  // namespace rlrun::head
