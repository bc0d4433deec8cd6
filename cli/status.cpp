#include "cli/status.hpp"

#include <rlrun/errors.hpp>

#include <fmt/format.h>
#include <unistd.h>

#include <boost/json.hpp>

#include <algorithm>
#include "base/text.hpp"
#include "cli/table.hpp"
#include "launchers/cloud/reminder.hpp"
#include "runtime/discovery/find.hpp"

namespace rlrun::cli {
namespace {

namespace json = boost::json;

const char* state_of(wire::NodeState::Reader node) { return node.getAlive() ? "alive" : "lost"; }

const char* state_of(wire::ActorState::Reader actor) {
  constexpr std::array kNames{"pending", "starting", "alive", "stopping", "dead"};
  return raw(actor.getPhase()) < kNames.size() ? kNames.at(raw(actor.getPhase())) : "unknown";
}

/// Without those that were meant to go, and the lost ones whose hosts are back.
std::vector<wire::NodeState::Reader> nodes_to_show(wire::Status::Reader status) {
  const auto host_of = [](wire::NodeState::Reader node) {
    return std::pair(wire::read(node.getNode().getHostname()),
                     wire::read(node.getAddress().getHost()));
  };
  std::set<std::pair<std::string, std::string>> alive;
  for (const auto node : status.getNodes()) {
    if (node.getAlive()) alive.insert(host_of(node));
  }
  std::vector<wire::NodeState::Reader> shown;
  for (const auto node : status.getNodes()) {
    if (node.getAlive() || !(node.getLeft() || alive.contains(host_of(node))))
      shown.push_back(node);
  }
  return shown;
}

/// Boost would write 8.0 as 8E0.
json::value amount(double value) {
  const auto whole = static_cast<std::int64_t>(value);
  return static_cast<double>(whole) == value ? json::value(whole) : json::value(value);
}

json::object json_of(wire::NodeState::Reader state) {
  const Node node = wire::read(state.getNode());
  json::object custom;
  for (const auto& [name, value] : node.resources.custom) custom[name] = amount(value);
  const json::object resources{{"cpus", amount(node.resources.cpus)},
                               {"gpus", amount(node.resources.gpus)},
                               {"memory", node.resources.memory},
                               {"custom", custom}};
  return {{"hostname", node.hostname},
          {"state", state_of(state)},
          {"resources", resources},
          {"labels", json::value_from(node.labels)},
          {"address", wire::read(state.getAddress().getHost())},
          {"transport", wire::read(state.getTransport())},
          {"pid", state.getPid()}};
}

std::string endpoint_of(wire::ActorState::Reader actor) {
  return actor.hasEndpoint() ? wire::read(actor.getEndpoint()).host_and_port() : "";
}

json::object json_of(wire::ActorState::Reader actor) {
  return {{"name", wire::read(actor.getName())},
          {"class", wire::read(actor.getType())},
          {"state", state_of(actor)},
          {"node", wire::read(actor.getNode())},
          {"pid", actor.getPid()},
          {"incarnation", actor.getIncarnation()},
          {"endpoint", endpoint_of(actor)},
          {"waits_for", wire::read(actor.getWaitsFor())},
          {"last_death", wire::read(actor.getLastDeath())}};
}

std::string as_json(wire::Status::Reader status) {
  json::array nodes;
  for (const auto node : nodes_to_show(status)) nodes.push_back(json_of(node));
  json::array actors;
  for (const auto actor : status.getActors()) actors.push_back(json_of(actor));
  json::array waiting;
  for (const auto& [what, reason] : wire::read(status.getWaiting())) {
    waiting.push_back(json::object{{"name", what}, {"waits_for", reason}});
  }
  const Address head = wire::read(status.getCluster().getHead());
  return json::serialize(json::object{{"name", wire::read(status.getCluster().getName())},
                                      {"address", head.host.empty() ? "" : head.host_and_port()},
                                      {"head_pid", status.getCluster().getHeadPid()},
                                      {"nodes", nodes},
                                      {"actors", actors},
                                      {"waiting", waiting}}) +
         "\n";
}

std::string as_text(wire::Status::Reader status) {
  std::vector<Row> nodes{{"NODE", "STATE", "CPUS", "GPUS", "MEMORY", "OBJECTS BY"}};
  for (const auto state : nodes_to_show(status)) {
    const Node node = wire::read(state.getNode());
    nodes.push_back({node.hostname, state_of(state), fmt::format("{:g}", node.resources.cpus),
                     fmt::format("{:g}", node.resources.gpus), format_bytes(node.resources.memory),
                     wire::read(state.getTransport())});
  }
  std::vector<Row> actors{{"ACTOR", "STATE", "NODE", "PID", "RESTARTS", "NOTE"}};
  for (const auto actor : status.getActors()) {
    const std::string note =
        wire::read(actor.getWaitsFor().size() > 0 ? actor.getWaitsFor() : actor.getLastDeath());
    actors.push_back({wire::read(actor.getName()), state_of(actor), wire::read(actor.getNode()),
                      actor.getPid() == 0 ? "" : std::to_string(actor.getPid()),
                      std::to_string(actor.getIncarnation()),
                      note.substr(0, std::min(note.find('\n'), note.find("; its last lines")))});
  }
  std::vector<Row> waiting{{"WAITING", "WHY"}};
  for (const auto& [what, reason] : wire::read(status.getWaiting())) {
    waiting.push_back({what, reason});
  }
  return printable(fmt::format("cluster {}\n\n{}\n{}{}", wire::read(status.getCluster().getName()),
                               as_table(nodes),
                               actors.size() > 1 ? as_table(actors) : "no actors\n",
                               waiting.size() > 1 ? "\n" + as_table(waiting) : ""));
}

}  // namespace

void print_status(const std::optional<std::string>& cluster, bool json) try {
  discovery::HeadClient head(discovery::find_cluster(cluster));
  // The head may die with the question.
  head.control.set_patience(std::chrono::seconds(1));
  const auto answer = head.ask([](wire::Builder message) { message.setGetStatus(); });
  write_all(STDOUT_FILENO, json ? as_json(answer->getStatus()) : as_text(answer->getStatus()),
            "cannot write the status");
} catch (const Unreachable& error) {
  if (cloud::reminded_clusters().empty()) throw;
  throw Unreachable(fmt::format("{}. VMs may be left: see `rlrun list`", error.what()));
}

}  // namespace rlrun::cli
