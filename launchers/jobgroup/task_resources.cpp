#include "launchers/jobgroup/task_resources.hpp"

#include <boost/algorithm/string.hpp>
#include <fmt/format.h>

#include <cmath>

#include "base/clock.hpp"
#include "base/text.hpp"

namespace rlrun::jobgroup {
namespace {

using Units = std::map<std::string, double>;

constexpr double kGiB = 1U << 30U;
const Units kCounts{{"", 1}, {"+", 1}};
const Units kTimes{{"", 1}, {"s", 1}, {"m", 60}, {"h", 3600}, {"d", 86400}, {"w", 604800}};
const Units kSizes{{"", kGiB},          {"kb", 1024},        {"ki", 1024},
                   {"mb", kGiB / 1024}, {"mi", kGiB / 1024}, {"gb", kGiB},
                   {"gi", kGiB},        {"tb", kGiB * 1024}, {"ti", kGiB * 1024}};
const std::vector<std::string> kCloudKeys{
    "infra",           "cloud",     "region",           "zone",         "instance_type",
    "use_spot",        "disk_size", "disk_tier",        "network_tier", "image_id",
    "labels",          "autostop",  "accelerator_args", "local_disk",   "ephemeral_storage",
    "max_hourly_cost", "priority",  "priority_class"};

double quantity(const Field& field, const std::string& text, const Units& units,
                const char* example) {
  const std::size_t digits = std::min(text.find_first_not_of("0123456789."), text.size());
  const auto number = parse_number<double>(text.substr(0, digits));
  const auto unit = units.find(boost::to_lower_copy(boost::trim_copy(text.substr(digits))));
  if (!number || *number > 1e5 * (units.contains("mb") ? 100 : 1) || unit == units.end()) {
    field.reject(fmt::format("is '{}', but must be such as {}", field.node.Scalar(), example));
  }
  return *number * unit->second;
}

/// Returns the GPU count in `H100`, `H100:8` or `{H100: 8}`. In a list, the first entry counts.
double gpus_in(const Field& accelerators) {
  if (accelerators.list().empty()) return 0;
  const Field first = accelerators.list().front();
  std::string text = first.node.Scalar();
  if (first.node.IsMap() && first.node.size() > 0) {
    const auto entry = *first.node.begin();
    text = entry.first.Scalar() + (entry.second.IsScalar() ? ":" + entry.second.Scalar() : "");
  }
  const std::size_t colon = text.rfind(':');
  if (colon == std::string::npos)
    return parse_number<double>(text) ? quantity(first, text, kCounts, "H100:8") : 1;
  return quantity(first, boost::trim_copy(text.substr(colon + 1)), kCounts, "H100:8");
}

/// Parses `memory`, in which 4x is 4 GiB for each CPU.
std::size_t memory_in(const Field& memory, double cpus) {
  Units units = kSizes;
  units["x"] = cpus * kGiB;
  const std::string text = boost::trim_right_copy_if(memory.text(), boost::is_any_of("+"));
  return std::llround(quantity(memory, text, units, "32, 32+ or 512MB"));
}

std::vector<std::pair<int, int>> ports_in(const Field& ports) {
  std::vector<std::pair<int, int>> ranges;
  for (const Field& entry : ports.list()) {
    for (const std::string& range : split(entry.text(), ',')) {
      const std::vector<std::string> ends = split(range, '-');
      const auto port = [](const std::string& text) {
        return parse_number<int>(boost::trim_copy(text)).value_or(0);
      };
      if (!ends.empty()) ranges.emplace_back(port(ends.front()), port(ends.back()));
      if (ends.empty() || ends.size() > 2 || ranges.back().first < 1 ||
          ranges.back().second < ranges.back().first || ranges.back().second > 65535) {
        entry.reject(fmt::format("is '{}', but must be such as 8000 or 8000-8010", entry.text()));
      }
    }
  }
  return ranges;
}

void check_keys(const Field& resources, std::vector<std::string> known,
                std::set<std::string>& ignored) {
  known.insert(known.end(), {"accelerators", "cpus", "memory", "job_recovery", "ports", "volumes"});
  known.insert(known.end(), kCloudKeys.begin(), kCloudKeys.end());
  resources.allow_only(known);
  if (resources["volumes"].node.size() > 0) resources["volumes"].reject("needs a cloud's volumes");
  for (const std::string& key : kCloudKeys) {
    if (resources[key]) ignored.insert(key);
  }
}

}  // namespace

Duration duration_in(const Field& field) {
  return from_seconds(quantity(field, field.text(), kTimes, "30s, 5m or 1h"));
}

void read_resources(const Field& resources, Task& task, std::set<std::string>& ignored) {
  check_keys(resources, {"any_of", "ordered"}, ignored);
  if (resources["any_of"] && resources["ordered"])
    resources["ordered"].reject("cannot stand beside any_of");
  const std::vector<Field> choices = resources[resources["any_of"] ? "any_of" : "ordered"].list();
  for (const Field& choice : choices) check_keys(choice, {}, ignored);
  const auto at = [&](const char* key) {
    return !choices.empty() && choices.front()[key] ? choices.front()[key] : resources[key];
  };
  task.resources.gpus = gpus_in(at("accelerators"));
  if (const Field cpus = at("cpus"))
    task.resources.cpus = quantity(cpus, cpus.text(), kCounts, "4 or 4+");
  if (const Field memory = at("memory"))
    task.resources.memory = memory_in(memory, task.resources.cpus);
  task.ports = ports_in(at("ports"));
  if (const Field recovery = at("job_recovery"); recovery.node.IsMap()) {
    if (const Field most = recovery["max_restarts_on_errors"])
      task.max_restarts = most.whole_number(0, 1'000'000);
  }
}

void claim_ports(std::vector<Task>& tasks) {
  // Of two ranges that overlap, one has the other's first port. So only first ports are claimed.
  std::set<int> firsts;
  for (const Task& task : tasks) {
    for (const auto& [first, last] : task.ports) firsts.insert(first);
  }
  for (Task& task : tasks) {
    for (const auto& [first, last] : task.ports) {
      for (auto port = firsts.find(first); port != firsts.upper_bound(last); ++port) {
        task.resources.custom[fmt::format("port:{}", *port)] = 1;
      }
    }
  }
}

}  // namespace rlrun::jobgroup
