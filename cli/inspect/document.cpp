#include "cli/inspect/document.hpp"

namespace rlrun::cli {
namespace {

double seconds_of(std::int64_t nanoseconds) { return in_seconds(Duration(nanoseconds)); }

/// Returns the name of an enum value, or "unknown" for one that only a newer head knows.
const char* word_for(auto value, std::initializer_list<const char*> words) {
  return raw(value) < words.size() ? std::data(words)[raw(value)] : "unknown";
}

json::object json_of(wire::Resources::Reader from) {
  const Resources resources = wire::read(from);
  json::object custom;
  for (const auto& [name, amount] : resources.custom) custom[name] = amount;
  return {{"cpus", resources.cpus},
          {"gpus", resources.gpus},
          {"memory", resources.memory},
          {"custom", custom}};
}

class Document {
 public:
  explicit Document(const ClusterSnapshot& snapshot)
      : snapshot_(snapshot), status_(*snapshot.status) {
    for (const auto node : status_.getNodes()) {
      hostnames_[node.getNode().getId()] = wire::read(node.getNode().getHostname());
    }
    for (const auto one : status_.getSupervisors())
      supervisors_[one.getSpec().getId()] = one.getOrder();
    for (const auto driver : status_.getDrivers()) drivers_[driver.getId()] = name_of(driver);
  }

  [[nodiscard]] json::object whole() const {
    json::array waiting;
    for (const auto& [what, reason] : wire::read(status_.getWaiting())) {
      waiting.push_back(json::object{{"name", what}, {"waits_for", reason}});
    }
    json::object gpu_hours;
    for (const auto& [role, seconds] : wire::read(status_.getGpuSeconds())) {
      gpu_hours[role] = seconds / 3600;
    }
    const auto cluster = status_.getCluster();
    const Address head = wire::read(cluster.getHead());
    return {{"name", wire::read(cluster.getName())},
            {"address", head.host.empty() ? "" : head.host_and_port()},
            {"head_pid", cluster.getHeadPid()},
            {"nodes", each(nodes_to_show())},
            {"drivers", each(drivers_to_show())},
            {"supervisors", each(status_.getSupervisors())},
            {"actors", each(status_.getActors())},
            {"workers", each(status_.getWorkers())},
            {"placement_groups", each(status_.getReservations())},
            {"waiting", waiting},
            {"restarts", each(status_.getSummary().getRecent())},
            {"gpu_hours", gpu_hours}};
  }

 private:
  [[nodiscard]] json::array each(const auto& list) const {
    json::array all;
    for (const auto one : list) all.push_back(entry_for(one));
    return all;
  }

  /// Returns the value at `key`, or null if there is none.
  static json::value look_up(const std::map<std::uint64_t, json::value>& map, std::uint64_t key) {
    const auto found = map.find(key);
    return found != map.end() ? found->second : json::value();
  }

  /// Returns the nodes to display. It omits nodes that left on purpose, and lost nodes whose host
  /// has since rejoined the cluster.
  [[nodiscard]] std::vector<wire::NodeState::Reader> nodes_to_show() const {
    const auto host_of = [](wire::NodeState::Reader node) {
      return std::pair(wire::read(node.getNode().getHostname()),
                       wire::read(node.getAddress().getHost()));
    };
    std::set<std::pair<std::string, std::string>> alive;
    for (const auto node : status_.getNodes()) {
      if (node.getAlive()) alive.insert(host_of(node));
    }
    std::vector<wire::NodeState::Reader> shown;
    for (const auto node : status_.getNodes()) {
      if (node.getAlive() || !(node.getLeft() || alive.contains(host_of(node))))
        shown.push_back(node);
    }
    return shown;
  }

  [[nodiscard]] std::vector<wire::DriverState::Reader> drivers_to_show() const {
    std::vector<wire::DriverState::Reader> shown;
    for (const auto driver : status_.getDrivers()) {
      if (!driver.getAbout().getIsClientOnly()) shown.push_back(driver);
    }
    return shown;
  }

  [[nodiscard]] json::object entry_for(wire::NodeState::Reader state) const {
    const Node node = wire::read(state.getNode());
    json::object entry{{"hostname", node.hostname},
                       {"state", state.getAlive() ? "alive" : "lost"},
                       {"resources", json_of(state.getNode().getResources())},
                       {"taken", json_of(state.getTaken())},
                       {"store", nullptr},
                       {"labels", json::value_from(node.labels)},
                       {"address", wire::read(state.getAddress().getHost())},
                       {"transport", wire::read(state.getTransport())},
                       {"pid", state.getPid()}};
    if (snapshot_.stores.contains(node.id)) {
      const auto store = *snapshot_.stores.at(node.id);
      entry["store"] = {{"objects", store.getObjects()},
                        {"bytes", store.getBytes()},
                        {"in_memory", store.getInMemory()},
                        {"capacity", store.getCapacity()}};
    }
    if (snapshot_.loads.contains(node.id)) {
      const auto load = *snapshot_.loads.at(node.id);
      entry["load"] = {{"busy_ticks", load.getBusyTicks()},
                       {"all_ticks", load.getAllTicks()},
                       {"used_memory", load.getUsedMemory()},
                       {"all_memory", load.getAllMemory()}};
    }
    return entry;
  }

  static json::object entry_for(wire::DriverState::Reader driver) {
    const auto about = driver.getAbout();
    return {{"name", name_of(driver)},
            {"program", wire::read(about.getProgram())},
            {"host", wire::read(about.getHostname())},
            {"pid", about.getPid()},
            {"attached", driver.getIsRemote() || about.getAttachment() != 0},
            {"run_folder", wire::read(driver.getRunFolder())}};
  }

  [[nodiscard]] json::object entry_for(wire::SupervisorState::Reader supervisor) const {
    const auto spec = supervisor.getSpec();
    return {
        {"id", supervisor.getOrder()},
        {"parent", look_up(supervisors_, spec.getParent())},
        {"driver", look_up(drivers_, spec.getDriver())},
        {"strategy", word_for(spec.getStrategy(), {"one_for_one", "one_for_all", "rest_for_one"})},
        {"restarts", supervisor.getRestarts()},
        {"max_restarts", spec.getMaxRestarts()},
        {"within", seconds_of(spec.getWithin())}};
  }

  [[nodiscard]] json::object entry_for(wire::ActorState::Reader actor) const {
    const auto details = actor.getDetails();
    json::object entry{
        {"name", wire::read(actor.getName())},
        {"class", wire::read(actor.getType())},
        {"state", word_for(actor.getPhase(), {"pending", "starting", "alive", "stopping", "dead"})},
        {"node", wire::read(actor.getNode())},
        {"pid", actor.getPid()},
        {"incarnation", actor.getIncarnation()},
        {"endpoint", actor.hasEndpoint() ? wire::read(actor.getEndpoint()).host_and_port() : ""},
        {"waits_for", wire::read(actor.getWaitsFor())},
        {"last_death", wire::read(actor.getLastDeath())},
        {"driver", look_up(drivers_, details.getDriver())},
        {"supervisor", look_up(supervisors_, details.getSupervisor())},
        {"detached", details.getDetached()},
        {"resources", json_of(details.getResources())},
        {"gpu_ids", json::value_from(wire::read(details.getGpuIds()))}};
    if (const auto found = snapshot_.activities.find(client_of(actor));
        found != snapshot_.activities.end()) {
      entry["age"] = seconds_of(found->second->getAge());
      entry["calls"] = each(found->second->getTallies());
      entry["running"] = each(found->second->getRunning());
    }
    return entry;
  }

  [[nodiscard]] json::object entry_for(wire::Activity::Tally::Reader tally) const {
    return {{"caller", snapshot_.name_of(tally.getCaller())},
            {"method", wire::read(tally.getMethod())},
            {"count", tally.getCalls()},
            {"failures", tally.getFailures()},
            {"seconds", seconds_of(tally.getTime())}};
  }

  [[nodiscard]] json::object entry_for(wire::Activity::Span::Reader call) const {
    return {{"caller", snapshot_.name_of(call.getCaller())},
            {"method", wire::read(call.getMethod())},
            {"seconds", seconds_of(call.getLength())}};
  }

  [[nodiscard]] json::object entry_for(wire::ReservationState::Reader group) const {
    const auto spec = group.getSpec();
    json::array bundles;
    for (const auto resources : spec.getBundles()) {
      const auto index = static_cast<unsigned>(bundles.size());
      const std::uint64_t node = index < group.getNodes().size() ? group.getNodes()[index] : 0;
      bundles.push_back(
          json::object{{"resources", json_of(resources)}, {"node", look_up(hostnames_, node)}});
    }
    return {{"name", wire::read(group.getName())},
            {"strategy",
             word_for(spec.getStrategy(), {"pack", "spread", "strict_pack", "strict_spread"})},
            {"bundles", bundles},
            {"waits_for", wire::read(group.getWaitsFor())}};
  }

  [[nodiscard]] json::object entry_for(wire::Incident::Reader incident) const {
    return {{"seconds_ago", seconds_of(status_.getNow() - incident.getTime())},
            {"actor", wire::read(incident.getActor())},
            {"cause", wire::read(incident.getCause())}};
  }

  const ClusterSnapshot& snapshot_;
  wire::Status::Reader status_;
  /// Maps from the id of a node, supervisor or driver to the name or number that identifies it in
  /// the JSON output.
  std::map<std::uint64_t, json::value> hostnames_, supervisors_, drivers_;
};

}  // namespace

json::object document_of(const ClusterSnapshot& snapshot) { return Document(snapshot).whole(); }

}  // namespace rlrun::cli
