#include "launchers/remote/cloud_hosts.hpp"

#include <rlrun/errors.hpp>

#include <boost/algorithm/string/replace.hpp>
#include <fmt/format.h>

#include "base/log.hpp"
#include "base/text.hpp"
#include "launchers/cloud/cloud.hpp"
#include "launchers/cloud/cloud_state.hpp"
#include "launchers/cloud/vm_session.hpp"
#include "launchers/common/subreaper.hpp"
#include "launchers/remote/transfer.hpp"

namespace rlrun::remote {
namespace {

/// Returns the same connection by way of `head`, since this host may reach no other VM.
Connection through(const Connection& head, Connection connection) {
  Words jump = head.ssh();
  // The forwarding of -W is the one thing that this ssh is for.
  std::erase(jump, "-oClearAllForwardings=yes");
  const std::string line = boost::replace_all_copy(shell_line(jump), "%", "%%");
  connection.options.push_back(
      fmt::format("-oProxyCommand={} -W '[%h]:%p' -- {}", line, shell_word(head.host.name)));
  return connection;
}

}  // namespace

CloudHosts::CloudHosts(const cloud::Cloud& cloud, SignalQueue& signals)
    : cloud_(cloud), signals_(signals), deadline_(deadline_after(cloud.timeouts.boot)) {
  for (const cloud::Pool& pool : cloud.pools) {
    if (pool.least > 0 && pool.most == pool.least) continue;
    throw Error(
        fmt::format("with --remote-head, pools.{} needs a fixed `count` of at least 1: the head "
                    "has no credentials with which to create VMs",
                    pool.name));
  }
  cloud::refuse_if_vms_exist(cloud);
}

void CloudHosts::pause(const std::string& problem) {
  if (wait_readable(signals_.fd(), std::chrono::seconds(1))) {
    throw launchers::Interrupted(
        signals_.take().value_or(SignalQueue::Signal{SIGINT, false}).number);
  }
  if (steady_now() < deadline_) return;
  throw Error(fmt::format("the VMs were not ready within {:g} s (timeouts.boot): {}",
                          in_seconds(cloud_.timeouts.boot), problem));
}

std::vector<cloud::Vm> CloudHosts::create_vms() {
  const auto provider = cloud::provider_of(cloud_);
  cloud::write_cloud_state(cloud_, ClusterId{random_number() | 1U});
  std::vector<std::string> ids;
  for (const cloud::Pool& pool : cloud_.pools) {
    report(fmt::format("creating {} VM{} of pool {}", pool.least, pool.least == 1 ? "" : "s",
                       pool.name));
    unconfirmed_.others = true;
    std::vector<std::string> made = provider->create(pool, pool.least);
    std::ranges::sort(made);
    unconfirmed_.others = false;
    unconfirmed_.unseen.insert(made.begin(), made.end());
    ids.insert(ids.end(), made.begin(), made.end());
    if (made.size() < pool.least) {
      throw Error(fmt::format("the cloud has made only {} VMs of pool {}", made.size(), pool.name));
    }
  }
  for (;; pause("not all are listed with an address")) {
    std::map<std::string, cloud::Vm> listed;
    for (const cloud::Vm& vm : provider->list()) {
      unconfirmed_.unseen.erase(vm.id);
      if (!vm.address.empty()) listed[vm.id] = vm;
    }
    std::vector<cloud::Vm> vms;
    for (const std::string& id : ids) {
      if (listed.contains(id)) vms.push_back(listed.at(id));
    }
    if (vms.size() == ids.size()) return vms;
  }
}

void CloudHosts::await_ssh(const Connection& connection) {
  for (;;) {
    try {
      connection.run("true");
      return;
    } catch (const Error& error) {
      pause(error.what());
    }
  }
}

Plan CloudHosts::create(RemoteHead& remote, const launchers::Launch& launch) {
  const std::vector<cloud::Vm> vms = create_vms();
  const auto connection_to = [&](const cloud::Vm& vm, const ssh::SshSession& session) {
    return Connection{session.host, cloud::ssh_options_for(cloud_, vm.id)};
  };
  const ssh::SshSession first = cloud::session_for(cloud_, vms.front(), {launch, "", ""});
  remote.head = connection_to(vms.front(), first);
  await_ssh(remote.head);
  remote.folder = prepare_host(remote, first.set_up);
  // The head gets a key that only these VMs accept, so the user's own stays here.
  const std::string key = after_mark(remote.head.run(
      fmt::format("cd {} && ssh-keygen -q -t ed25519 -N '' -f key && printf %s {} && cat key.pub",
                  shell_word(remote.folder), shell_word(ssh::kMark))));
  const std::string folder = boost::replace_all_copy(remote.folder, "%", "%%");

  Plan plan{first.spec.launch, first.host.name};
  plan.launch.pool.clear();
  plan.launch.join_timeout = std::max(launch.join_timeout, cloud_.timeouts.boot);
  for (const cloud::Vm& vm : std::span(vms).subspan(1)) {
    ssh::SshSession session = cloud::session_for(cloud_, vm, {launch, "", ""});
    if (!remote.second) remote.second = connection_to(vm, session);
    const Connection connection = through(remote.head, connection_to(vm, session));
    await_ssh(connection);
    connection.run(
        fmt::format("umask 077 && mkdir -p ~/.ssh && printf '\\n%s' {} >>~/.ssh/authorized_keys",
                    shell_word(key)));
    session.ssh_options = {"-oStrictHostKeyChecking=accept-new",
                           fmt::format("-oUserKnownHostsFile=\"{}/known_hosts\"", folder), "-i",
                           remote.folder + "/key"};
    plan.others.push_back(std::move(session));
  }
  return plan;
}

}  // namespace rlrun::remote
