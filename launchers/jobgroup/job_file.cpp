#include "launchers/jobgroup/job_file.hpp"

#include <rlrun/errors.hpp>

#include <boost/algorithm/string.hpp>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "base/clock.hpp"
#include "base/text.hpp"
#include "launchers/jobgroup/yaml.hpp"

namespace rlrun::jobgroup {
namespace {

using Units = std::map<std::string, double>;

constexpr int kMaxNodes = 65536;
constexpr std::size_t kMaxNameLength = 63;
constexpr double kGiB = 1U << 30U;
const Units kCounts{{"", 1}, {"+", 1}};
const Units kTimes{{"", 1}, {"s", 1}, {"m", 60}, {"h", 3600}, {"d", 86400}};
const Units kSizes{{"", kGiB}, {"mb", kGiB / 1024}, {"gb", kGiB}, {"tb", kGiB * 1024}};
const std::vector<std::string> kCloudKeys{
    "infra",     "cloud",           "region",       "zone",     "instance_type", "use_spot",
    "disk_size", "disk_tier",       "network_tier", "image_id", "ports",         "labels",
    "autostop",  "accelerator_args"};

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

Duration duration_in(const Field& field) {
  return from_seconds(quantity(field, field.text(), kTimes, "30s, 5m or 1h"));
}

bool has_only(const std::string& text, std::string_view marks) {
  return !text.empty() && std::ranges::all_of(text, [&](unsigned char c) {
    return std::isalnum(c) != 0 || marks.find(static_cast<char>(c)) != std::string_view::npos;
  });
}

std::string name_in(const Field& document) {
  const Field field = document["name"];
  if (!field) document.reject("needs a name");
  if (!has_only(field.text(), "-_") || field.text().size() > kMaxNameLength) {
    field.reject(fmt::format("must be up to {} letters, digits, '-' and '_'", kMaxNameLength));
  }
  if (field.text().starts_with('-')) field.reject("cannot begin with '-'");
  return field.text();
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

void read_resources(const Field& resources, Task& task, std::set<std::string>& ignored) {
  std::vector<std::string> known{"accelerators", "cpus", "memory", "job_recovery"};
  known.insert(known.end(), kCloudKeys.begin(), kCloudKeys.end());
  resources.allow_only(known);
  for (const std::string& key : kCloudKeys) {
    if (resources[key]) ignored.insert(key);
  }
  task.resources.gpus = gpus_in(resources["accelerators"]);
  if (const Field cpus = resources["cpus"])
    task.resources.cpus = quantity(cpus, cpus.text(), kCounts, "4 or 4+");
  if (const Field memory = resources["memory"]) {
    const std::string text = boost::trim_right_copy_if(memory.text(), boost::is_any_of("+"));
    task.resources.memory = std::llround(quantity(memory, text, kSizes, "32, 32+ or 512MB"));
  }
  if (const Field recovery = resources["job_recovery"]; recovery.node.IsMap()) {
    if (const Field most = recovery["max_restarts_on_errors"])
      task.max_restarts = most.whole_number(0, 1'000'000);
  }
}

Environment variables_in(const Field& document, Environment variables,
                         const Environment& environment) {
  for (const char* table : {"secrets", "envs"}) {
    for (const auto& [name, field] : document[table].entries()) {
      if (!has_only(name, "_")) field.reject("must have a name of letters, digits and '_'");
      if (!field && !variables.contains(name) && !environment.contains(name)) {
        field.reject(fmt::format("has no value; set {0}, or pass --env {0}=VALUE", name));
      }
      if (!variables.contains(name)) variables[name] = field ? field.text() : environment.at(name);
    }
  }
  return variables;
}

std::string workdir_in(const Field& field, const Environment& environment) {
  std::string path = field.text();
  if (path == "~" || path.starts_with("~/"))
    path.replace(0, 1, variable(environment, "HOME").value_or("~"));
  std::error_code absent;
  if (field && !std::filesystem::is_directory(path, absent))
    field.reject(fmt::format("is '{}', which is no folder", path));
  return field ? std::filesystem::absolute(path) : "";
}

Task& task_named(Job& job, const std::string& name, const Field& field) {
  const auto found = std::ranges::find(job.tasks, name, &Task::name);
  if (found == job.tasks.end()) field.reject(fmt::format("names '{}', which is no task", name));
  return *found;
}

void read_header(const Field& header, Job& job) {
  const std::vector<Field> primaries = header["primary_tasks"].list();
  for (Task& task : job.tasks) task.is_primary = primaries.empty();
  for (const Field& name : primaries) task_named(job, name.text(), name).is_primary = true;

  const Field delay = header["termination_delay"];
  if (const Field usual = delay.node.IsMap() ? delay["default"] : delay) {
    for (Task& task : job.tasks) task.termination_delay = duration_in(usual);
  }
  if (!delay.node.IsMap()) return;
  for (const auto& [name, field] : delay.entries()) {
    if (name != "default") task_named(job, name, field).termination_delay = duration_in(field);
  }
}

}  // namespace

std::string peer_variable(const Task& task, int index) {
  return fmt::format("RLRUN_PEER_{}_{}",
                     boost::to_upper_copy(boost::replace_all_copy(task.name, "-", "_")), index);
}

Job parse_job(const std::string& text, const std::string& file, const Environment& overrides,
              const Environment& environment) {
  const std::vector<Field> documents = Field::documents(text, file);
  if (documents.size() < 2) {
    throw Error(file +
                " is no job group: that has a document with `name` and `execution: parallel`, and "
                "after each --- a task");
  }
  const Field& header = documents.front();
  header.allow_only({"name", "execution", "primary_tasks", "termination_delay"});
  if (header["execution"].text() != "parallel")
    header["execution"].reject("must be parallel, since all tasks start together");
  Job job{name_in(header)};

  std::set<std::string> ignored;
  std::set<std::string> names;
  for (const Field& document : std::span(documents).subspan(1)) {
    for (const char* key : {"file_mounts", "volumes"}) {
      if (document[key].node.size() > 0)
        document[key].reject("is not supported; tasks see their node's own files");
    }
    document.allow_only({"name", "num_nodes", "resources", "envs", "secrets", "workdir", "setup",
                         "run", "file_mounts", "volumes", "config"});
    if (document["config"]) ignored.insert("config");
    Task task{.name = name_in(document),
              .variables = variables_in(document, overrides, environment),
              .workdir = workdir_in(document["workdir"], environment),
              .setup = document["setup"].text(),
              .run = document["run"].text()};
    if (!names.insert(peer_variable(task, 0)).second)
      document["name"].reject(
          "is an earlier task's too, or differs from it only in case, '-' or '_'");
    if (!document["run"]) document.reject("needs a `run`");
    if (const Field nodes = document["num_nodes"]) task.nodes = nodes.whole_number(1, kMaxNodes);
    read_resources(document["resources"], task, ignored);
    job.tasks.push_back(std::move(task));
  }
  read_header(header, job);
  job.ignored_keys = {ignored.begin(), ignored.end()};
  return job;
}

}  // namespace rlrun::jobgroup
