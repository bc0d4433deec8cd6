#include "launchers/cloud/teardown.hpp"

#include <rlrun/errors.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <thread>

#include "base/log.hpp"
#include "launchers/cloud/cloud_state.hpp"
#include "launchers/cloud/provider.hpp"
#include "runtime/link/hosts.hpp"

namespace rlrun::cloud {
namespace {

/// Deletes VMs that no list has shown, by their ids. The state file stays, since a cloud that does
/// not list them yet may not have found them for this either.
void remove_unlisted(const Cloud& cloud, Provider& provider, const std::set<std::string>& ids) {
  for (const std::string& id : ids) {
    try {
      provider.remove({id});
      report("deleted " + id);
    } catch (const Error& error) {
      report(error.what());
    }
  }
  report(fmt::format("the cloud has never listed {}; in five minutes, `rlrun down {}` makes sure",
                     fmt::join(ids, ", "), cloud.name));
}

}  // namespace

bool has_lost_a_vm(const std::string& cluster, const std::string& address) {
  const auto state = read_cloud_state(cluster);
  if (!state) return false;
  const Cloud cloud = parse_cloud(state->source, cluster);
  return std::ranges::none_of(provider_of(cloud)->list(), [&](const Vm& vm) {
    return vm.address.empty() || link::resolve(vm.address).front() == address;
  });
}

void teardown(const Cloud& cloud, UnconfirmedVms unconfirmed) {
  // Retry: a concurrent teardown may delete a VM between our list and our delete.
  constexpr int kMaxFailures = 3;
  const auto provider = provider_of(cloud);
  const TimePoint caught_up = deadline_after(cloud.timeouts.list_lag);
  if (unconfirmed.others) {
    report(fmt::format("looking for VMs tagged {} for {:g} s (timeouts.list_lag)", cloud.tag(),
                       in_seconds(cloud.timeouts.list_lag)));
  }
  std::set<std::string> deleted;
  for (int failures = 0;; std::this_thread::sleep_for(std::chrono::seconds(1))) {
    const bool is_last = steady_now() >= caught_up;
    try {
      std::vector<std::string> ids;
      for (const Vm& vm : provider->list()) {
        unconfirmed.unseen.erase(vm.id);
        if (!deleted.contains(vm.id)) ids.push_back(vm.id);
      }
      if (!ids.empty()) {
        provider->remove(ids);
        report(fmt::format("deleted {}", fmt::join(ids, ", ")));
        deleted.insert(ids.begin(), ids.end());
      }
      if (is_last && !unconfirmed.unseen.empty())
        return remove_unlisted(cloud, *provider, unconfirmed.unseen);
      if (is_last || (!unconfirmed.others && unconfirmed.unseen.empty()))
        return remove_cloud_state(cloud.name);
    } catch (const std::exception& error) {
      if (++failures < kMaxFailures) continue;
      throw Error(fmt::format("VMs tagged {} may still be running; `rlrun down {}` tries again. {}",
                              cloud.tag(), cloud.name, error.what()));
    }
  }
}

}  // namespace rlrun::cloud
