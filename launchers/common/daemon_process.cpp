#include "launchers/common/daemon_process.hpp"

#include <rlrun/errors.hpp>

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "base/log.hpp"
#include "base/os/files.hpp"
#include "base/os/temporary_folder.hpp"
#include "launchers/common/addresses.hpp"
#include "runtime/link/hosts.hpp"

namespace rlrun::launchers {
namespace {

constexpr double kStoreShareOfMemory = 0.3;

std::string interface_of(const std::string& host) {
  if (link::is_loopback(host)) return "lo";
  const auto interfaces = link::list_interfaces();
  const auto found = std::ranges::find(interfaces, host, &link::Interface::address);
  if (found != interfaces.end()) return found->name;
  // No local interface has the node's address, which must then be behind NAT. Fall back to the
  // interface of the default route.
  return std::ranges::find(interfaces, default_address(), &link::Interface::address)->name;
}

/// Runs the node daemon in a child process. When it exits, kills any processes that it left behind
/// and returns its exit status. This runs in a process of its own, since the launcher could not
/// tell the daemon's descendants from those of the user's program.
int guard(int lifeline, const std::function<int()>& daemon) {
  adopt_orphans();
  const ExitStatus status = Child::fork("rlrun-node", {lifeline}, daemon).wait();
  end_descendants({});
  return status.as_code();
}

/// Recovers the daemon's exit status from that of the wrapper process that ran it. The wrapper
/// exits with code 128 + N if the daemon was killed by signal N.
ExitStatus of_daemon(const ExitStatus& guards) {
  constexpr int kFirstSignalCode = 128;
  return guards.code > kFirstSignalCode ? ExitStatus{.signal = guards.code - kFirstSignalCode}
                                        : guards;
}

}  // namespace

node::NodeSpec describe_node(const Launch& launch, const std::string& host) {
  const placement::Overrides offer =
      launch.only_by_name ? placement::Overrides{.gpus = 0, .labels = {{"launcher", "only"}}}
                          : launch.offer;
  node::NodeSpec node{
      placement::make_offer(placement::this_machine(), current_environment(), offer)};
  node.offer.pool = launch.pool;
  node.offer.only_by_name = launch.only_by_name;
  node.node_timeout = launch.node_timeout;
  node.join_timeout = launch.join_timeout;
  node.launcher = random_number();
  node.store_bytes = launch.store_bytes.value_or(static_cast<std::size_t>(
      kStoreShareOfMemory * static_cast<double>(node.offer.node.resources.memory)));
  node.spill_folder = launch.spill_folder;
  if (node.spill_folder.empty() || launch.only_by_name) {
    node.spill_folder = temporary_root();
  } else {
    check(access((node.spill_folder / ".").c_str(), W_OK),
          fmt::format("cannot use --spill-dir {} on {}", node.spill_folder.string(),
                      node.offer.node.hostname));
  }
  if (!host.empty()) node.interface = interface_of(host);
  if (!host.empty() && !launch.untrusted_network) {
    node.ucx = launch.trusted_network ? node::UcxUse::rdma_or_tcp : node::UcxUse::rdma;
  }
  return node;
}

DaemonProcess::DaemonProcess(Subreaper& parent, node::NodeSpec node, link::Credentials credentials,
                             std::string host)
    : node_(std::move(node)),
      credentials_(std::move(credentials)),
      host_(std::move(host)),
      daemon_(parent, "rlrun-reaper", {}, [this](int lifeline) {
        return guard(lifeline, [&]() -> int {
          node::run_daemon(node_, credentials_, link::open_listeners(host_), lifeline);
        });
      }) {}

std::optional<ExitStatus> DaemonProcess::tend(bool may_restart) {
  const auto guards = daemon_.status();
  if (!guards) return std::nullopt;
  const ExitStatus status = of_daemon(*guards);
  const auto ended = [&](node::Ending how) { return status.as_code() == static_cast<int>(how); };
  // The daemon runs under a parent process that kills its leftover workers. If that parent was
  // itself killed, do not restart the daemon: the old workers might still be running.
  over_ |= !may_restart || guards->signal != 0 || ended(node::Ending::orderly) ||
           ended(node::Ending::no_cluster);
  ++node_.attempt;
  over_ = over_ || !daemon_.restart();
  if (over_) return status;
  // Report the restart, unless the daemon exited because it lost contact with the head. In that
  // case the daemon has already printed a message.
  if (!ended(node::Ending::cut_off)) report(describe(status) + "; starting another");
  return std::nullopt;
}

std::string DaemonProcess::describe(const ExitStatus& status) const {
  return fmt::format("the daemon of {} {}", node_.offer.node.hostname, status.describe());
}

}  // namespace rlrun::launchers
