#include "cli/commands/doctor.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <list>

#include "cli/inspect/cluster.hpp"
#include "cli/output/print.hpp"
#include "cli/output/table.hpp"

namespace rlrun::cli {
namespace {

using Level = wire::Finding::Level;
using Nodes = std::vector<wire::NodeState::Reader>;

constexpr std::size_t kMaxPeers = 16;
constexpr std::size_t kMaxNodesNamed = 4;

/// The output of `rlrun doctor`: each finding, with the nodes that reported it.
class Report {
 public:
  void add(const std::string& node, const std::string& topic, Level level,
           const std::string& text) {
    if (std::ranges::count(topics_, topic) == 0) topics_.push_back(topic);
    const bool is_other_version = topic == "version" && text != "rlrun " RLRUN_VERSION;
    if (is_other_version) level = Level::FAULT;
    has_fault |= level == Level::FAULT;
    findings_[topic][{level, is_other_version ? text + ", but here " RLRUN_VERSION : text}]
        .push_back(node);
  }

  [[nodiscard]] std::string as_text(std::size_t node_count) const {
    std::vector<Row> rows{{"CHECK", "RESULT", "NODES", "FOUND"}};
    for (const std::string& topic : topics_) {
      for (const auto& [finding, nodes] : findings_.at(topic)) {
        const std::size_t named = std::min(nodes.size(), kMaxNodesNamed);
        std::string where = fmt::format("{}", fmt::join(std::span(nodes).first(named), ","));
        if (named < nodes.size()) where += fmt::format(" and {} more", nodes.size() - named);
        const char* result = finding.first == Level::OK        ? "ok"
                             : finding.first == Level::WARNING ? "warning"
                                                               : "FAULT";
        rows.push_back({topic, result, nodes.size() == node_count && node_count > 1 ? "all" : where,
                        finding.second});
      }
    }
    return as_table(rows);
  }

  bool has_fault = false;

 private:
  std::vector<std::string> topics_;
  std::map<std::string, std::map<std::pair<Level, std::string>, std::vector<std::string>>>
      findings_;
};

/// Writes the list of peers whose reachability the node `own` must test: the nodes that follow it
/// in a ring, up to a fixed limit. Every node thus tests, and is tested by, equally many peers.
void write_peers(wire::Builder message, const Nodes& nodes, std::size_t own) {
  auto peers = message.initExamine(std::min(nodes.size() - 1, kMaxPeers));
  for (unsigned index = 0; index < peers.size(); ++index) {
    peers.setWithCaveats(index, nodes[(own + 1 + index) % nodes.size()]);
  }
}

}  // namespace

bool examine_cluster(const std::optional<std::string>& cluster) {
  Cluster examined(cluster);
  const auto status = examined.head().ask([](wire::Builder message) { message.setAwaitNodes(0); });
  Nodes nodes;
  for (const auto node : status->getStatus().getNodes()) {
    if (node.getAlive()) nodes.push_back(node);
  }

  std::vector<Question> questions;
  questions.reserve(nodes.size());
  for (std::size_t index = 0; index < nodes.size(); ++index) {
    questions.push_back(
        {wire::read(nodes[index].getAddress()), link::Target::doctor_service,
         [&, index](wire::Builder message) { write_peers(message, nodes, index); }});
  }
  const auto answers = examined.ask_each(questions, std::chrono::seconds(15));

  Report report;
  for (std::size_t index = 0; index < nodes.size(); ++index) {
    const std::string node = wire::read(nodes[index].getNode().getHostname());
    const auto& answer = answers[index];
    if (!answer->isFindings()) {
      report.add(node, "address", Level::FAULT,
                 "its daemon: " + wire::read(answer->getFailure()).text);
      continue;
    }
    for (const auto finding : answer->getFindings()) {
      report.add(node, wire::read(finding.getTopic()), finding.getLevel(),
                 wire::read(finding.getText()));
    }
  }
  print(report.as_text(nodes.size()));
  return !report.has_fault;
}

}  // namespace rlrun::cli
