#include "launchers/cloud/autoscaler.hpp"

#include <rlrun/errors.hpp>

#include <fmt/format.h>

#include <algorithm>

#include "base/log.hpp"
#include "launchers/cloud/cloud_state.hpp"
#include "launchers/cloud/scaling_policy.hpp"
#include "launchers/cloud/teardown.hpp"
#include "launchers/cloud/vm_session.hpp"
#include "launchers/ssh/remote_nodes.hpp"
#include "runtime/link/hosts.hpp"

namespace rlrun::cloud {
namespace {

using namespace std::chrono_literals;

constexpr Duration kTurn = 500ms;
constexpr Duration kAfterFailure = 30s;
/// A booting VM refuses ssh at first, so failures are reported only after this many in a row.
constexpr int kSuspiciousTries = 15;

class Autoscaler {
 public:
  Autoscaler(const launchers::Fleet& fleet, const Cloud& cloud, const launchers::Launch& launch,
             std::size_t needed)
      : fleet_(fleet), cloud_(cloud), launch_(launch), needed_(fleet.is_restart ? 0 : needed) {
    head_.control.set_patience(forever);
  }

  void run() {
    // On a first start, skip the initial listing of the cluster's VMs: the launcher has just
    // checked that there are none. After a crash and restart, the listing is needed.
    if (!fleet_.is_restart) next_list_ = kNever;
    do {
      try {
        take_turn();
      } catch (const std::exception& error) {
        if (!fleet_.goes_on_after(0s)) break;
        if (needed_ > 0) throw;
        if (std::exchange(last_problem_, error.what()) != error.what()) report(error.what());
      }
    } while (fleet_.goes_on_after(kTurn));
    remote_nodes_.see_off();
  }

  [[nodiscard]] UnconfirmedVms unconfirmed() const {
    return {scaling_policy_.unseen(), steady_now() < later(last_doubt_, cloud_.timeouts.list_lag)};
  }

 private:
  void take_turn() {
    for (const auto& session_failure : remote_nodes_.tend()) on_session_failure(session_failure);
    if (steady_now() >= next_list_) list();
    // A restarted autoscaler does not know which VMs exist, so it decides nothing until it has
    // listed them.
    if (!has_listed_ && fleet_.is_restart) return;

    const Needs needs = ask_needs();
    if (needs.serving.size() >= needed_) needed_ = 0;
    const Moves moves = scaling_policy_.decide(needs, steady_now());
    for (const std::string& id : moves.gone) {
      report(fmt::format("the cloud no longer has VM {}", id));
      remote_nodes_.remove(id);
    }
    for (const auto& [id, node] : moves.dismiss) dismiss(id, node);
    // Delete before creating, so that a replacement fits the account's quota.
    remove(moves.remove);
    for (const auto& [pool, count] : moves.create) create(cloud_.pool(pool), count);
    for (const Vm& vm : scaling_policy_.reachable()) {
      if (!remote_nodes_.has(vm.id)) add_session(vm);
    }
  }

  void on_session_failure(const ssh::RemoteNodes::SessionFailure& session_failure) {
    const auto& [id, session_result, in_a_row, ever_ran] = session_failure;
    const std::string text = fmt::format("VM {}: {}", id, session_result.cause);
    if (session_result.session_exit == ssh::SessionExit::set_up_failed) {
      if (needed_ > 0) throw Error(text);
      scaling_policy_.condemn(id, session_result.cause);
      for (const Pool& pool : cloud_.pools)
        next_creation_[pool.name] = deadline_after(kAfterFailure);
    } else if (in_a_row == (ever_ran ? 1 : kSuspiciousTries)) {
      report(text);
      next_list_ = {};  // Refresh the VM list at once: this VM may have been preempted.
    }
  }

  void list() {
    const Duration interval = cloud_.timeouts.list_interval;
    next_list_ = deadline_after(interval);
    scaling_policy_.on_listed(provider_->list(), steady_now());
    has_listed_ = true;
    next_list_ = deadline_after(
        scaling_policy_.awaits_addresses() ? std::min<Duration>(interval, 2s) : interval);
  }

  Needs ask_needs() {
    const auto answer = head_.ask([](wire::Builder message) { message.setGetNeeds(); });
    Needs needs;
    for (const auto state : answer->getStatus().getNodes()) {
      const Node node = wire::read(state.getNode());
      if (!state.getAlive() || !node.labels.contains("vm")) continue;
      needs.serving[node.labels.at("vm")] = {node.id, state.getIdle()};
    }
    for (const auto pool : answer->getStatus().getWanted()) {
      needs.wanted[wire::read(pool.getName())] = static_cast<std::size_t>(pool.getAmount());
    }
    return needs;
  }

  void add_session(const Vm& vm) {
    ssh::SshSession session = session_for(cloud_, vm, remote_nodes_.spec_for(vm.id, launch_));
    session.ssh_options = ssh_options_for(cloud_, session.spec.identity);
    remote_nodes_.add(vm.id, std::move(session));
  }

  void create(const Pool& pool, std::size_t count) {
    if (steady_now() < next_creation_[pool.name] || !fleet_.goes_on_after(0s)) return;
    report(fmt::format("creating {} VM{} of pool {}", count, count == 1 ? "" : "s", pool.name));
    next_list_ = {};
    try {
      const std::vector<std::string> ids = provider_->create(pool, count);
      scaling_policy_.on_created(pool.name, ids, steady_now());
      if (ids.size() < count) next_creation_[pool.name] = deadline_after(kAfterFailure);
    } catch (const std::exception&) {
      last_doubt_ = steady_now();
      // The failed request may still have created VMs, and the cloud lists new VMs only after a
      // delay. Wait out that delay before retrying, so that those VMs are counted.
      next_creation_[pool.name] = deadline_after(std::max(kAfterFailure, cloud_.timeouts.list_lag));
      throw;
    }
  }

  void dismiss(const std::string& id, std::uint64_t node) {
    try {
      head_.ask([&](wire::Builder message) { message.setDismiss(node); });
      scaling_policy_.condemn(id, "it is idle");
    } catch (const Error&) {
      // The head refuses to release a node that is busy again or holds an object's only copy.
      return;
    }
  }

  void remove(const std::map<std::string, std::string>& reasons) {
    if (reasons.empty() || steady_now() < next_removal_) return;
    std::vector<std::string> ids;
    for (const auto& [id, why] : reasons) {
      report(fmt::format("deleting VM {}: {}", id, why));
      remote_nodes_.remove(id);
      ids.push_back(id);
    }
    next_removal_ = deadline_after(kAfterFailure);
    provider_->remove(ids);
    next_removal_ = {};
    for (const std::string& id : ids) scaling_policy_.on_removed(id);
  }

  const launchers::Fleet& fleet_;
  const Cloud& cloud_;
  const launchers::Launch& launch_;
  /// The number of nodes that the cluster needs in order to start. Until that many have joined, any
  /// error in the autoscaler ends the cluster.
  std::size_t needed_;
  std::unique_ptr<Provider> provider_ = provider_of(cloud_);
  discovery::HeadClient head_{fleet_.head};
  ScalingPolicy scaling_policy_{cloud_};
  ssh::RemoteNodes remote_nodes_{fleet_};
  bool has_listed_ = false;
  std::string last_problem_;
  TimePoint next_list_{}, next_removal_{};
  /// For each pool, the earliest time to create more VMs.
  std::map<std::string, TimePoint> next_creation_;
  /// The last time at which a VM may have been created without its id being recorded: by a `create`
  /// call that failed, or by an earlier autoscaler process that was killed.
  TimePoint last_doubt_ =
      fleet_.is_restart ? steady_now() : steady_now() - cloud_.timeouts.list_lag;
};

}  // namespace

placement::Overrides offer_of(const Pool& pool, const launchers::Launch& launch) {
  placement::Overrides offer = pool.offer;
  if (!offer.cpus) offer.cpus = launch.offer.cpus;
  if (!offer.gpus) offer.gpus = launch.offer.gpus;
  offer.custom.insert(launch.offer.custom.begin(), launch.offer.custom.end());
  offer.labels.insert(launch.offer.labels.begin(), launch.offer.labels.end());
  return offer;
}

bool is_untrusted(const Cloud& cloud, const std::string& address) {
  return cloud.untrusted_network.value_or(cloud.public_addresses || link::is_public(address));
}

void autoscale_vms(const launchers::Fleet& fleet, const Cloud& cloud,
                   const launchers::Launch& launch, std::size_t needed) {
  Autoscaler autoscaler(fleet, cloud, launch, needed);
  write_cloud_state(cloud, fleet.head.credentials.cluster);
  try {
    autoscaler.run();
  } catch (const std::exception& error) {
    report(error.what());
    teardown(cloud, autoscaler.unconfirmed());
    throw Error(fmt::format("cluster {} could not get its nodes, and has no VM left", cloud.name));
  }
  teardown(cloud, autoscaler.unconfirmed());
}

}  // namespace rlrun::cloud
