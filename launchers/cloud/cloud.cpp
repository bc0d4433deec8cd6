#include "launchers/cloud/cloud.hpp"

#include <rlrun/errors.hpp>

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "launchers/cloud/autoscaler.hpp"
#include "launchers/cloud/cloud_state.hpp"
#include "launchers/cloud/provider.hpp"
#include "launchers/cloud/teardown.hpp"
#include "launchers/common/addresses.hpp"
#include "launchers/common/program.hpp"
#include "runtime/link/hosts.hpp"

namespace rlrun::cloud {
namespace {

using launchers::Launch;

Cloud cloud_of(const Launch& launch) {
  return parse_cloud(read_source(launch.cloud_file), launch.name);
}

std::string heads_address(const Cloud& cloud, const Launch& launch) {
  if (!cloud.head_address.empty()) return link::resolve(cloud.head_address).front();
  return launch.interface.empty() ? launchers::default_address()
                                  : launchers::address_of_interface(launch.interface);
}

}  // namespace

void refuse_if_vms_exist(const Cloud& cloud) {
  if (read_cloud_state(cloud.name) || !provider_of(cloud)->list().empty()) {
    throw Error(
        fmt::format("a cluster named {0} is running, or has left VMs; choose another --name, "
                    "or end it with `rlrun down {0} --cloud {1}`",
                    cloud.name, shell_word(cloud.source.path.string())));
  }
}

int run_in_cloud(Launch launch) {
  const Cloud cloud = cloud_of(launch);
  const std::string address = heads_address(cloud, launch);
  launch.only_by_name = true;
  launch.untrusted_network |= is_untrusted(cloud, address);
  std::vector<placement::Pool> pools;
  std::size_t least = 0;
  for (const Pool& pool : cloud.pools) {
    pools.push_back({pool.name, offer_of(pool, launch), pool.most});
    least += pool.least;
  }
  const launchers::Quorum quorum{
      launch.min_nodes.value_or(least), {}, cloud.timeouts.boot, "timeouts.boot"};
  refuse_if_vms_exist(cloud);

  launchers::Subreaper parent;
  std::optional<launchers::HeadNode> node;
  node.emplace(parent, launch,
               launchers::HeadNode::Spec{{cloud.name},
                                         link::open_listeners(address),
                                         address,
                                         1,
                                         pools,
                                         [&](const launchers::Fleet& fleet) {
                                           autoscale_vms(fleet, cloud, launch, quorum.needed);
                                         }});
  const int status = launchers::run_program(parent, *node, launch, quorum);
  const ClusterId id = node->id();
  node.reset();
  // Delete the VMs here if the provisioner process could not finish deleting them.
  if (const auto left = read_cloud_state(cloud.name); left && left->cluster == id) teardown(cloud);
  return status;
}

std::string describe_plan(const Launch& launch, bool has_remote_head) {
  const Cloud cloud = cloud_of(launch);
  const std::string address = has_remote_head ? "127.0.0.1" : heads_address(cloud, launch);
  std::string text = fmt::format(
      "cluster {}, with its head on {}\nVMs are tagged {}, and reached at their {} "
      "addresses\n"
      "objects travel {}\n",
      cloud.name, has_remote_head ? "the first VM" : "this host at " + address, cloud.tag(),
      cloud.public_addresses ? "public" : "private",
      launch.untrusted_network || is_untrusted(cloud, address) ? "over TLS (--untrusted-network)"
      : launch.trusted_network                                 ? "by UCX (--trusted-network)"
                               : "over TLS, or by UCX where there is RDMA");
  for (const Pool& pool : cloud.pools) {
    text += fmt::format(
        "\npool {}: {} {}VMs at first{}\n  create: {}\n", pool.name, pool.least,
        pool.spot ? "spot " : "",
        pool.most > pool.least ? fmt::format(", and up to {} while work waits", pool.most) : "",
        provider_of(cloud)->describe_creation(pool, std::max<std::size_t>(pool.least, 1)));
    for (const std::string& command : pool.set_up) text += fmt::format("  set up: {}\n", command);
  }
  return text;
}

}  // namespace rlrun::cloud
