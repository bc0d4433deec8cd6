#include "launchers/cloud/teardown.hpp"

#include <rlrun/errors.hpp>

#include <fmt/format.h>

#include <thread>

#include "base/log.hpp"
#include "launchers/cloud/cloud_state.hpp"
#include "launchers/cloud/provider.hpp"

namespace rlrun::cloud {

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
