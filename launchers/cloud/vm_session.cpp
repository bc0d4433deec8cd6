#include "launchers/cloud/vm_session.hpp"

#include <boost/algorithm/string/replace.hpp>
#include <fmt/format.h>

#include "launchers/cloud/autoscaler.hpp"
#include "launchers/cloud/cloud_state.hpp"
#include "runtime/link/hosts.hpp"

namespace rlrun::cloud {

ssh::SshSession session_for(const Cloud& cloud, const Vm& vm, ssh::RemoteNodeSpec spec) {
  const Pool& pool = cloud.pool(vm.pool);
  const std::string address = link::resolve(vm.address).front();
  launchers::Launch& there = spec.launch;
  there.pool = pool.name;
  there.offer = offer_of(pool, there);
  there.offer.labels["vm"] = vm.id;
  there.untrusted_network |= is_untrusted(cloud, address);
  if (cloud.public_addresses) spec.own_address = address;
  return {{address, cloud.ssh.user, static_cast<std::uint16_t>(cloud.ssh.port)},
          std::move(spec),
          {},
          pool.set_up};
}

std::vector<std::string> ssh_options_for(const Cloud& cloud, const std::string& alias) {
  // A new VM's host key cannot be known in advance.
  std::vector<std::string> options{
      "-oStrictHostKeyChecking=accept-new", "-oHostKeyAlias=" + alias,
      fmt::format("-oUserKnownHostsFile=\"{}\"",
                  boost::replace_all_copy(host_keys_file(cloud.name).string(), "%", "%%"))};
  if (const std::string& key = cloud.ssh.key; !key.empty()) {
    const auto path = key.starts_with('~') ? key : (cloud.source.path.parent_path() / key).string();
    options.insert(options.end(), {"-i", path});
  }
  return options;
}

}  // namespace rlrun::cloud
