#include "launchers/ssh/ssh.hpp"

#include <rlrun/errors.hpp>

#include <boost/algorithm/string/predicate.hpp>
#include <fmt/format.h>

#include <algorithm>

#include "base/log.hpp"
#include "base/process/captured.hpp"
#include "base/text.hpp"
#include "launchers/common/addresses.hpp"
#include "launchers/common/program.hpp"
#include "launchers/ssh/remote_nodes.hpp"
#include "runtime/link/hosts.hpp"

namespace rlrun::ssh {
namespace {

using launchers::Launch;

constexpr int kTriesAtFirst = 3;

/// Returns whether `host` is this machine. It compares names and addresses without DNS, since a
/// lookup of each host could take seconds.
bool is_this_host(const Host& host) {
  const auto is = [&](const std::string& name) { return boost::iequals(host.name, name); };
  const std::string own = host_name();
  return host.port == 0 && (is("localhost") || is(own) || is(own.substr(0, own.find('.'))) ||
                            boost::istarts_with(host.name, own + ".") || link::is_own(host.name));
}

/// Returns the real host name, since `host.name` may be an alias in the user's ssh config.
std::string real_name_of(const Host& host) {
  constexpr std::string_view kKey = "hostname ";
  for (const std::string& line : split(output_of({"ssh", "-G", "--", host.name}), '\n')) {
    if (line.starts_with(kKey)) return line.substr(kKey.size());
  }
  return host.name;
}

std::string heads_address(const Launch& launch, const std::vector<SshSession>& others) {
  if (!launch.interface.empty()) return launchers::address_of_interface(launch.interface);
  if (others.empty()) return "";
  return launchers::address_for_peers({real_name_of(others.front().host)});
}

/// Starts a cluster node on each host over ssh, and restarts the nodes that die. The user's driver
/// still starts if at most `spare` hosts fail to join.
void keep_hosts(const launchers::Fleet& fleet, const Launch& launch,
                const std::vector<SshSession>& sessions, std::size_t spare) {
  RemoteNodes remote_nodes(fleet);
  for (SshSession session : sessions) {
    const std::string label = session.host.label();
    const std::string own_address = session.spec.own_address;
    session.spec = remote_nodes.spec_for(label, session.spec.launch);
    session.spec.own_address = own_address;
    session.spec.launch.pool = label;
    remote_nodes.add(label, std::move(session));
  }
  std::size_t failed = 0;
  do {
    for (const auto& [label, session_result, in_a_row, ever_ran] : remote_nodes.tend()) {
      if (in_a_row != (ever_ran ? 1 : kTriesAtFirst)) continue;
      const std::string text = fmt::format(
          "{} {}: {}", ever_ran ? "will keep trying to get back" : "cannot start a node on", label,
          session_result.cause);
      if (!ever_ran && !fleet.is_restart && !launch.goes_on_short && ++failed > spare)
        throw Error(text);
      report(text);
    }
  } while (fleet.goes_on_after(remote_nodes.pause()));
  remote_nodes.see_off();
}

}  // namespace

int run_on_hosts(Launch launch) {
  const std::vector<Host> listed = hosts_of(launch.hosts, launch.host_file);
  std::vector<SshSession> others;
  for (const Host& host : listed) {
    if (!is_this_host(host)) others.push_back({host, {launch, "", ""}});
  }
  launch.only_by_name = others.size() == listed.size();
  return run_with_hosts(launch, others, "");
}

int run_with_hosts(const Launch& launch, const std::vector<SshSession>& others,
                   std::string address) {
  launchers::Quorum quorum{.limit = launch.join_timeout};
  std::vector<placement::Pool> pools;
  for (const SshSession& session : others) {
    pools.push_back({session.host.label(), session.spec.launch.offer, 1, true});
    quorum.expected.push_back(session.host.label());
  }
  const std::size_t count = others.size() + (launch.only_by_name ? 0 : 1);
  quorum.needed = launch.min_nodes.value_or(count);

  if (address.empty()) address = heads_address(launch, others);
  launchers::Subreaper parent;
  launchers::HeadNode node(parent, launch,
                           {{launchers::cluster_name(launch)},
                            link::open_listeners(address),
                            address,
                            others.size() + 1,
                            pools,
                            [&](const launchers::Fleet& fleet) {
                              keep_hosts(fleet, launch, others,
                                         count - std::min(count, quorum.needed));
                            }});
  return launchers::run_program(parent, node, launch, quorum);
}

}  // namespace rlrun::ssh
