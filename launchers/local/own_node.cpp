#include "launchers/local/own_node.hpp"

#include <rlrun/errors.hpp>

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "runtime/link/hosts.hpp"

namespace rlrun::launchers {
namespace {

constexpr std::chrono::seconds kEndLimit{6};
constexpr double kStoreShareOfMemory = 0.3;

std::string interface_of(const std::string& host) {
  if (link::is_loopback(host)) return "lo";
  const auto interfaces = link::list_interfaces();
  const auto found = std::ranges::find(interfaces, host, &link::Interface::address);
  if (found == interfaces.end()) {
    throw Error(fmt::format("no network interface here has the address {}", host));
  }
  return found->name;
}

}  // namespace

Tethered::Tethered(Parent& parent, const char* name, const std::function<void(int lifeline)>& body)
    : process_(parent.fork(name, [&] {
        lifeline_.write.reset();
        body(lifeline_.read.get());
        return 0;
      })) {}

void Tethered::end() {
  // A byte, since services forked later hold this end of the pipe too.
  if (lifeline_.write && write(lifeline_.write.get(), "\n", 1) == 1) process_.wait_for(kEndLimit);
  lifeline_.write.reset();
}

node::NodeSpec describe_node(const Launch& launch, const std::string& host) {
  node::NodeSpec node{
      placement::make_offer(placement::this_machine(), current_environment(), launch.offer)};
  node.node_timeout = launch.node_timeout;
  node.store_bytes = launch.store_bytes.value_or(static_cast<std::size_t>(
      kStoreShareOfMemory * static_cast<double>(node.offer.node.resources.memory)));
  node.spill_folder = launch.spill_folder;
  if (node.spill_folder.empty()) {
    node.spill_folder = variable("TMPDIR").value_or("/tmp");
  } else {
    check(access((node.spill_folder / ".").c_str(), W_OK),
          fmt::format("cannot use --spill-dir {} on {}", node.spill_folder.string(),
                      node.offer.node.hostname));
  }
  if (!host.empty()) node.interface = interface_of(host);
  node.uses_ucx = !host.empty() && !launch.untrusted_network;
  return node;
}

Tethered start_daemon(Parent& parent, const node::NodeSpec& node,
                      const link::Credentials& credentials, const std::string& host) {
  return {parent, "rlrun-node", [&](int lifeline) {
            node::run_daemon(node, credentials, link::open_listeners(host), lifeline);
          }};
}

}  // namespace rlrun::launchers
