#include "cli/commands/down.hpp"

#include <rlrun/errors.hpp>

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <thread>

#include "base/log.hpp"
#include "base/process/process_tree.hpp"
#include "launchers/cloud/cloud_state.hpp"
#include "launchers/cloud/teardown.hpp"
#include "launchers/remote/remote_launch.hpp"
#include "runtime/discovery/find.hpp"

namespace rlrun::cli {
namespace {

constexpr std::chrono::seconds kSilentWait{3};
constexpr std::chrono::seconds kHeadsGrace{30};

bool still_answers(const discovery::Contact& contact) {
  try {
    return discovery::HeadClient(contact).cluster() != nullptr;
  } catch (const Unreachable&) {
    return false;
  }
}

void stop_drivers_within(discovery::HeadClient& head, Duration grace) {
  const auto have_stopped_by = [&](TimePoint deadline) {
    return head.loop.ask(
               head.control, [](wire::Builder message) { message.setAwaitStop(); }, deadline) !=
           nullptr;
  };
  const TimePoint deadline = deadline_after(grace);
  if (have_stopped_by(std::min(deadline, deadline_after(kSilentWait)))) return;
  if (grace > kSilentWait) {
    report(fmt::format("waiting up to {:g} s for the drivers to checkpoint and stop (--timeout)",
                       in_seconds(grace)));
    if (have_stopped_by(deadline)) return;
  }
  report(fmt::format(
      "the drivers have not stopped in {:g} s, so the cluster ends without their checkpoints",
      in_seconds(grace)));
}

/// Stops the drivers, ends the cluster, waits until it is gone, and returns its name.
std::string end_cluster(const discovery::Contact& contact, Duration grace) {
  discovery::HeadClient head(contact);
  const auto cluster = head.cluster();
  // If the cluster's launcher process is on this host, watch for its exit, which means that the
  // whole cluster has shut down.
  const bool is_here = wire::read(cluster->getHead().getMachine()) == link::machine_id();
  const Fd launcher = is_here ? watch_process(cluster->getLauncherPid()) : Fd();
  try {
    stop_drivers_within(head, grace);
    head.ask([](wire::Builder message) { message.setDown(); });
  } catch (const Unreachable&) {
    // If the head no longer answers, the cluster has already ended. Most clusters end as soon as
    // their driver does.
    if (still_answers(contact)) throw;
  }
  for (const TimePoint deadline = deadline_after(kHeadsGrace); still_answers(contact);) {
    if (steady_now() > deadline)
      throw Error(contact.description + " has been told to end, but still runs");
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
  if (launcher) wait_readable(launcher.get(), forever);
  return wire::read(cluster->getName());
}

/// Returns the cloud cluster that `rlrun down` should end when the user names none, or nullopt if
/// the user has no cloud cluster. Throws if the user has a cloud cluster and any other cluster. To
/// avoid ending the wrong one, a cloud cluster counts even if only its state file remains.
std::optional<std::string> only_cloud() {
  const std::vector<std::string> clouds = cloud::clusters_with_state();
  if (clouds.empty()) return std::nullopt;
  std::set<std::string> names(clouds.begin(), clouds.end());
  for (const auto& record : discovery::running_clusters()) names.insert(record.name);
  if (names.size() == 1) return clouds.front();
  throw Error(fmt::format("there are several clusters; name one: {}", fmt::join(names, ", ")));
}

}  // namespace

void take_down(std::optional<std::string> cluster, const std::filesystem::path& cloud_file,
               bool discards, Duration grace) {
  std::optional<cloud::Cloud> cloud;
  if (!cloud_file.empty()) {
    cloud = cloud::parse_cloud(cloud::read_source(cloud_file), cluster.value_or(""));
    cluster = cloud->name;
  }
  if (const auto remote = remote::find_remote(cluster)) {
    remote::take_down(*remote, discards, grace);
    return report(fmt::format("cluster {} is down", remote->name));
  }
  if (!cluster) cluster = variable("RLRUN_CLUSTER");
  if (!cluster) cluster = only_cloud();
  const auto has_cloud_state = [&] {
    return std::ranges::count(cloud::clusters_with_state(), cluster) > 0;
  };
  const bool had_cloud_state = has_cloud_state();

  try {
    cluster = end_cluster(discovery::find_cluster(cluster), grace);
  } catch (const Unreachable&) {
    // A cloud cluster's VMs must be deleted even if its head is unreachable.
    if (!cloud && !had_cloud_state) throw;
  }
  // Delete the VMs, unless the cluster's cloud state file disappeared during the shutdown above. In
  // that case the launcher has already deleted them.
  if (cloud && (has_cloud_state() || !had_cloud_state)) {
    cloud::teardown(*cloud);
  } else if (const auto cloud_state = cloud::read_cloud_state(*cluster)) {
    cloud::teardown(cloud::parse_cloud(cloud_state->source, *cluster));
  }
  report(fmt::format("cluster {} is down", *cluster));
}

}  // namespace rlrun::cli
