#include "cli/dashboard/metrics.hpp"

#include <prometheus/metric_family.h>
#include <prometheus/text_serializer.h>

#include <map>

#include "base/text.hpp"

namespace rlrun::cli {
namespace {

class Samples {
 public:
  using Labels = std::vector<prometheus::ClientMetric::Label>;

  /// Adds a sample; those with the same name and labels are summed. A name that ends in _total is a
  /// counter, and any other a gauge.
  void add(const std::string& name, const char* help, Labels labels, double value) {
    for (auto& label : labels) label.value = printable(label.value);
    Family& family = families_["rlrun_" + name];
    family.help = help;
    family.values[labels] += value;
  }

  [[nodiscard]] std::string text() const {
    using prometheus::MetricType;
    std::vector<prometheus::MetricFamily> all;
    for (const auto& [name, family] : families_) {
      all.push_back({name,
                     family.help,
                     name.ends_with("_total") ? MetricType::Counter : MetricType::Gauge,
                     {}});
      for (const auto& [labels, value] : family.values) {
        prometheus::ClientMetric& sample = all.back().metric.emplace_back();
        sample.label = labels;
        sample.counter.value = sample.gauge.value = value;
      }
    }
    return prometheus::TextSerializer().Serialize(all);
  }

 private:
  struct Family {
    std::string help;
    std::map<Labels, double> values;
  };
  std::map<std::string, Family> families_;
};

void add_node(Samples& to, const json::value& node) {
  const Samples::Labels labels{{"node", text_in(node, "hostname")}};
  to.add("node_up", "1 while the node is alive.", labels, node.at("state") == "alive" ? 1 : 0);
  for (const char* resource : {"cpus", "gpus", "memory"}) {
    const Samples::Labels both{labels[0], {"resource", resource}};
    to.add("node_offered", "What the node offers.", both,
           number_in(node.at("resources"), resource));
    to.add("node_taken", "How much of that is promised.", both,
           number_in(node.at("taken"), resource));
  }
  const json::value& store = node.at("store");
  if (store.is_null()) return;
  to.add("store_objects", "Objects in the node's store.", labels, number_in(store, "objects"));
  to.add("store_bytes", "Their size, in memory and spilled.", labels, number_in(store, "bytes"));
  to.add("store_capacity_bytes", "The store's memory.", labels, number_in(store, "capacity"));
}

void add_actor(Samples& to, const json::value& actor) {
  const Samples::Labels labels{{"actor", text_in(actor, "name")}};
  to.add("actor_up", "1 while the actor is alive.", labels, actor.at("state") == "alive" ? 1 : 0);
  to.add("actor_restarts_total", "How often it has been restarted.", labels,
         number_in(actor, "incarnation"));
  if (!actor.as_object().contains("calls")) return;
  for (const json::value& calls : actor.at("calls").as_array()) {
    const Samples::Labels both{labels[0], {"method", text_in(calls, "method")}};
    to.add("calls_total", "Calls that this incarnation has run.", both, number_in(calls, "count"));
    to.add("call_failures_total", "Those of them that threw.", both, number_in(calls, "failures"));
    to.add("call_seconds_total", "The time that they took.", both, number_in(calls, "seconds"));
  }
}

void add_run(Samples& to, const json::value& run) {
  // Take each metric's last value, since not every step logs every metric.
  std::map<std::string, double> last;
  for (const json::value& row : run.at("metrics").as_array()) {
    for (const auto& figure : row.as_object()) {
      if (figure.value().is_number()) last[figure.key()] = figure.value().to_number<double>();
    }
  }
  for (const auto& [name, value] : last) {
    to.add("run_metric", "The last value in metrics.jsonl.", {{"name", name}}, value);
  }
}

}  // namespace

std::string metrics_of(const json::value& state) {
  Samples samples;
  const json::value& cluster = state.at("cluster");
  samples.add("cluster_up", "1 while the head answers.", {}, cluster.is_null() ? 0 : 1);
  if (!cluster.is_null()) {
    for (const json::value& node : cluster.at("nodes").as_array()) add_node(samples, node);
    for (const json::value& actor : cluster.at("actors").as_array()) add_actor(samples, actor);
    for (const auto& role : cluster.at("gpu_hours").as_object()) {
      samples.add("gpu_seconds_total", "GPUs times the time for which the role had them.",
                  {{"role", role.key()}}, 3600 * role.value().to_number<double>());
    }
  }
  if (!state.at("run").is_null()) add_run(samples, state.at("run"));
  return samples.text();
}

}  // namespace rlrun::cli
