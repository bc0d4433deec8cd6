#include "cli/commands/resolve.hpp"

#include <rlrun/errors.hpp>

#include <fmt/format.h>

#include "cli/inspect/cluster.hpp"
#include "cli/inspect/poller.hpp"
#include "cli/output/print.hpp"
#include "runtime/discovery/find.hpp"

namespace rlrun::cli {
namespace {

constexpr std::chrono::milliseconds kAskInterval{50};

/// Converts SkyPilot's host name TASK-INDEX.GROUP to the actor name TASK.GROUP/INDEX.
std::string as_member(const std::string& name) {
  const std::size_t dot = name.find('.');
  const std::size_t dash = name.rfind('-', dot);
  if (dot == std::string::npos || dash == std::string::npos) return name;
  return fmt::format("{}{}/{}", name.substr(0, dash), name.substr(dot),
                     name.substr(dash + 1, dot - dash - 1));
}

/// Returns the service's address, or the reason why it has none yet.
std::variant<Address, std::string> look_up(discovery::HeadClient& head, const std::string& name) {
  for (const std::string& spelling : {name, as_member(name)}) {
    const auto answer =
        head.ask([&](wire::Builder message) { message.setFind(wire::text(spelling)); });
    if (!answer->isActorState()) continue;
    const auto state = answer->getActorState();
    if (!state.getIsService()) throw Error(fmt::format("'{}' is an actor, not a service", name));
    if (state.hasEndpoint()) return wire::read(state.getEndpoint());
    return state.getWaitsFor().size() > 0 ? wire::read(state.getWaitsFor()) : "it is not ready";
  }
  return head.description + " has no service of that name; `rlrun status` lists them";
}

}  // namespace

void print_endpoint(const std::optional<std::string>& cluster, const Inquiry& inquiry) {
  Cluster found_cluster(cluster);
  discovery::HeadClient& head = found_cluster.head();
  head.control.set_patience(discovery::HeadClient::kAnswerLimit);
  for (Poller poller(deadline_after(from_seconds(inquiry.seconds)), kAskInterval);;) {
    const auto found = look_up(head, inquiry.name);
    if (const auto* address = std::get_if<Address>(&found)) {
      return print((inquiry.only_host ? address->host : address->host_and_port()) + "\n");
    }
    poller.pause("'" + inquiry.name + "'", std::get<std::string>(found));
  }
}

}  // namespace rlrun::cli
