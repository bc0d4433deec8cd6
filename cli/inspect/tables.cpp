#include "cli/inspect/tables.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <ranges>
#include <set>

#include "base/text.hpp"
#include "cli/output/table.hpp"

namespace rlrun::cli {
namespace {

using Rows = std::vector<Row>;

constexpr std::size_t kRestartsShown = 10;

std::string bytes_in(const json::value& object, const char* key) {
  return format_bytes(object.at(key).to_number<std::size_t>());
}

std::string time_for(double seconds) {
  if (seconds < 120) return fmt::format("{:.0f} s", seconds);
  return seconds < 7200 ? fmt::format("{:.0f} min", seconds / 60)
                        : fmt::format("{:.3g} h", seconds / 3600);
}

/// Returns such as "1 GiB/2 GiB + 5 GiB spilled".
std::string store_cell(const json::value& store) {
  const auto all = store.at("bytes").to_number<std::size_t>();
  // The store's memory also counts a segment that is being prepared, and holds no object yet.
  const std::size_t in_memory = std::min(all, store.at("in_memory").to_number<std::size_t>());
  const std::string cell = format_bytes(in_memory) + "/" + bytes_in(store, "capacity");
  return all == in_memory ? cell : cell + " + " + format_bytes(all - in_memory) + " spilled";
}

Rows node_rows(const json::value& status) {
  Rows rows{{"NODE", "STATE", "CPUS", "GPUS", "MEMORY", "OTHER", "STORE", "OBJECTS", "OBJECTS BY"}};
  for (const json::value& node : status.at("nodes").as_array()) {
    const json::value& all = node.at("resources");
    const json::value& taken = node.at("taken");
    const auto share = [&](const char* name) {
      return fmt::format("{:g}/{:g}", number_in(taken, name), number_in(all, name));
    };
    std::vector<std::string> others;
    for (const auto& entry : all.at("custom").as_object()) {
      const json::value* part = taken.at("custom").as_object().if_contains(entry.key());
      others.push_back(fmt::format("{} {:g}/{:g}", entry.key_c_str(),
                                   part != nullptr ? part->to_number<double>() : 0,
                                   entry.value().to_number<double>()));
    }
    const json::value& store = node.at("store");
    rows.push_back(
        {text_in(node, "hostname"), text_in(node, "state"), share("cpus"), share("gpus"),
         (number_in(taken, "memory") > 0 ? bytes_in(taken, "memory") : "0") + "/" +
             bytes_in(all, "memory"),
         fmt::format("{}", fmt::join(others, ", ")), store.is_null() ? "silent" : store_cell(store),
         store.is_null() ? "" : json::serialize(store.at("objects")), text_in(node, "transport")});
  }
  return rows;
}

/// Lays out the status table's rows as a tree: each driver, with its supervisors and actors beneath
/// it.
class Tree {
 public:
  explicit Tree(const json::value& status) {
    const auto add = [&](const json::value& child, const char* parent) {
      children_[json::serialize(child.at(child.at(parent).is_null() ? "driver" : parent))]
          .push_back(&child);
    };
    for (const json::value& one : status.at("supervisors").as_array()) add(one, "parent");
    for (const json::value& one : status.at("actors").as_array()) add(one, "supervisor");
    for (const json::value& one : status.at("workers").as_array()) add(one, "supervisor");
    for (const json::value& driver : status.at("drivers").as_array()) {
      rows.push_back({text_in(driver, "name"),
                      driver.at("attached").as_bool() ? "attached" : "running",
                      text_in(driver, "host"), json::serialize(driver.at("pid")), "",
                      text_in(driver, "program")});
      add_children_of(driver.at("name"), "  ");
    }
    if (children_.contains("null")) rows.push_back({"detached"});
    add_children_of(nullptr, "  ");
  }

  Rows rows{{"ACTOR", "STATE", "NODE", "PID", "RESTARTS", "NOTE"}};

 private:
  void add_children_of(const json::value& parent, const std::string& indent) {
    for (const json::value* child : children_[json::serialize(parent)]) {
      if (!child->as_object().contains("strategy")) {
        add_actor(*child, indent);
        continue;
      }
      rows.push_back({indent + text_in(*child, "strategy"), "", "", "",
                      fmt::format("{:.0f} of {:.0f}", number_in(*child, "restarts"),
                                  number_in(*child, "max_restarts"))});
      add_children_of(child->at("id"), indent + "  ");
    }
  }

  void add_actor(const json::value& actor, const std::string& indent) {
    std::string note;
    for (const char* key : {"waits_for", "last_death", "endpoint"}) {
      if (note.empty()) note = headline(text_in(actor, key));
    }
    rows.push_back({indent + text_in(actor, "name"), text_in(actor, "state"),
                    text_in(actor, "node"),
                    actor.at("pid") == 0 ? "" : json::serialize(actor.at("pid")),
                    json::serialize(actor.at("incarnation")), note});
  }

  /// Maps each driver or supervisor to its children (actors and other supervisors). The key is the
  /// parent's name or id, serialized as JSON.
  std::map<std::string, std::vector<const json::value*>> children_;
};

Rows group_rows(const json::value& status) {
  Rows rows{{"PLACEMENT GROUP", "STRATEGY", "BUNDLES", "CPUS", "GPUS", "NODES"}};
  for (const json::value& group : status.at("placement_groups").as_array()) {
    const json::array& bundles = group.at("bundles").as_array();
    double cpus = 0;
    double gpus = 0;
    std::set<std::string> nodes;
    for (const json::value& bundle : bundles) {
      cpus += number_in(bundle.at("resources"), "cpus");
      gpus += number_in(bundle.at("resources"), "gpus");
      nodes.insert(bundle.at("node").is_null() ? "(waiting)" : text_in(bundle, "node"));
    }
    rows.push_back({text_in(group, "name"), text_in(group, "strategy"),
                    std::to_string(bundles.size()), fmt::format("{:g}", cpus),
                    fmt::format("{:g}", gpus), fmt::format("{}", fmt::join(nodes, ","))});
  }
  return rows;
}

}  // namespace

std::string tables_of(const json::value& status) {
  Rows waiting{{"WAITING", "WHY"}};
  for (const json::value& one : status.at("waiting").as_array()) {
    waiting.push_back({text_in(one, "name"), text_in(one, "waits_for")});
  }
  Rows restarts{{"AGO", "DEATH OR RESTART"}};
  for (const json::value& one :
       status.at("restarts").as_array() | std::views::reverse | std::views::take(kRestartsShown)) {
    restarts.push_back({time_for(number_in(one, "seconds_ago")), text_in(one, "cause")});
  }
  Rows hours{{"ROLE", "GPU-HOURS"}};
  for (const auto& role : status.at("gpu_hours").as_object()) {
    hours.push_back({role.key(), fmt::format("{:.3f}", role.value().to_number<double>())});
  }

  std::string text = fmt::format("cluster {}\n", text_in(status, "name"));
  for (const Rows& rows :
       {node_rows(status), Tree(status).rows, group_rows(status), waiting, restarts, hours}) {
    if (rows.size() > 1) text += "\n" + as_table(rows);
  }
  return status.at("actors").as_array().empty() ? text + "\nno actors\n" : text;
}

}  // namespace rlrun::cli
