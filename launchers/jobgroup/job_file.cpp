#include "launchers/jobgroup/job_file.hpp"

#include <rlrun/errors.hpp>

#include <boost/algorithm/string.hpp>
#include <fmt/format.h>

#include <algorithm>
#include <regex>
#include <set>

#include "base/clock.hpp"
#include "base/text.hpp"
#include "launchers/jobgroup/task_resources.hpp"

namespace rlrun::jobgroup {
namespace {

// Each rank gets the address of every other, and each port range is compared with every other.
constexpr std::size_t kMaxTasks = 128;
constexpr int kMaxNodes = 1024;
constexpr std::size_t kMaxPortRanges = 256;
constexpr std::size_t kMaxMounts = 128;
constexpr std::size_t kMaxPathBytes = 4096;
constexpr std::size_t kMaxNameLength = 63;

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

Environment variables_in(const Field& document, Environment variables,
                         const Environment& environment) {
  std::map<std::string, Field> secrets;
  if (const Field listed = document["secrets"]; listed.node.IsSequence()) {
    // These name secrets of SkyPilot's server. Here they are the user's variables of those names.
    for (const Field& entry : listed.list()) {
      const std::string name = entry.text().substr(entry.text().find_last_of(":.") + 1);
      secrets.emplace(name, Field{entry.file, entry.line, "secrets." + name});
    }
  } else {
    for (const auto& [name, field] : listed.entries())
      secrets.emplace(name.substr(name.find_last_of(":.") + 1), field);
  }
  for (const auto& table : {secrets, document["envs"].entries()}) {
    for (const auto& [name, field] : table) {
      if (!has_only(name, "_") || std::isdigit(name.front()) != 0)
        field.reject("must have a name of letters, digits and '_', with no digit first");
      if (!field && !variables.contains(name) && !environment.contains(name)) {
        field.reject(fmt::format("has no value; set {0}, or pass --env {0}=VALUE", name));
      }
      if (!variables.contains(name)) variables[name] = field ? field.text() : environment.at(name);
    }
  }
  return variables;
}

/// Expands the task's variables, as $NAME or ${NAME}, and a leading ~. Errors name `field`.
std::filesystem::path path_in(const Field& field, const std::string& text, const Task& task,
                              const Environment& environment) {
  static const std::regex kVariable(R"(\$\{?\b([a-zA-Z_]\w*)\b\}?)");
  const auto check_length = [&](const std::string& each) {
    if (each.size() > kMaxPathBytes)
      field.reject(fmt::format("has a path of more than {} bytes", kMaxPathBytes));
  };
  check_length(text);
  std::string path;
  auto rest = text.cbegin();
  for (std::smatch found; std::regex_search(rest, text.cend(), found, kVariable);
       rest = found[0].second) {
    path += found.prefix().str() + variable(task.variables, found[1].str()).value_or(found[0]);
    check_length(path);
  }
  path.append(rest, text.cend());
  if (path == "~" || path.starts_with("~/"))
    path.replace(0, 1, variable(environment, "HOME").value_or("~"));
  return path;
}

void read_workdir(const Field& field, const Environment& environment, Task& task) {
  if (field.node.IsMap()) {
    field.allow_only({"url", "ref"});
    if (!field["url"]) field.reject("needs a `url`");
    task.git_url = field["url"].text();
    task.git_ref = field["ref"].text();
    if (task.git_ref.starts_with('-')) field["ref"].reject("cannot begin with '-'");
  } else if (field) {
    const std::filesystem::path path = path_in(field, field.text(), task, environment);
    std::error_code absent;
    if (!is_directory(path, absent))
      field.reject(fmt::format("is '{}', which is no folder", path.string()));
    task.workdir = absolute(path);
  }
}

void read_mounts(const Field& mounts, const Environment& environment, Task& task) {
  for (const auto& [name, field] : mounts.entries()) {
    if (task.mounts.size() == kMaxMounts)
      mounts.reject(fmt::format("has more than {} entries", kMaxMounts));
    if (field.node.IsMap() || field.text().find("://") != std::string::npos) {
      field.reject("needs a cloud's bucket; name a file or a folder instead");
    }
    const std::filesystem::path source = path_in(field, field.text(), task, environment);
    std::error_code absent;
    if (!exists(source, absent))
      field.reject(fmt::format("is '{}', which does not exist", source.string()));
    const std::filesystem::path target = path_in(field, name, task, environment);
    if (target.is_relative() && !task.git_url.empty())
      field.reject("must be absolute beside a workdir from git");
    if (!target.has_relative_path()) field.reject("must name a place below the root folder");
    task.mounts.emplace_back(absolute(source), absolute(task.workdir / target));
  }
}

Task task_in(const Field& document, const Environment& overrides, const Environment& environment,
             std::set<std::string>& ignored) {
  const std::map<std::string, const char*> refused{
      {"volumes", "a cloud's volumes; use a folder that the nodes share instead"},
      {"volume_mounts", "a cloud's volumes"},
      {"managed_secrets", "SkyPilot's server"},
      {"service", "SkyPilot's server"},
      {"pool", "SkyPilot's server"}};
  std::vector<std::string> known{"config", "job",     "api_server_access",  "event_callback",
                                 "inputs", "outputs", "file_mounts_mapping"};
  for (const std::string& key : known) {
    if (document[key]) ignored.insert(key);
  }
  for (const auto& [key, what] : refused) {
    if (document[key].node.size() > 0) document[key].reject(fmt::format("needs {}", what));
    known.push_back(key);
  }
  known.insert(known.end(), {"name", "num_nodes", "resources", "envs", "secrets", "workdir",
                             "setup", "run", "file_mounts"});
  document.allow_only(known);
  Task task{.name = name_in(document),
            .variables = variables_in(document, overrides, environment),
            .setup = document["setup"].text(),
            .run = document["run"].text()};
  if (const Field nodes = document["num_nodes"]) task.nodes = nodes.whole_number(1, kMaxNodes);
  read_workdir(document["workdir"], environment, task);
  read_mounts(document["file_mounts"], environment, task);
  read_resources(document["resources"], task, ignored);
  return task;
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

std::string peer_prefix(const Task& task) {
  return "RLRUN_PEER_" + boost::to_upper_copy(boost::replace_all_copy(task.name, "-", "_")) + "_";
}

std::string peer_variable(const Task& task, int index) {
  return peer_prefix(task) + std::to_string(index);
}

Job parse_job(const std::string& text, const std::string& file, const Environment& overrides,
              const Environment& environment) {
  const std::vector<Field> documents = Field::documents(text, file, kMaxJobFileBytes);
  if (documents.size() < 2) {
    throw Error(file +
                " is no job group: that has a document with `name` and `execution: parallel`, and "
                "after each --- a task");
  }
  if (documents.size() - 1 > kMaxTasks)
    throw Error(fmt::format("{} has more than {} tasks", file, kMaxTasks));
  const Field& header = documents.front();
  if (header["execution"].text() != "parallel")
    header["execution"].reject("must be parallel, since all tasks start together");
  Job job{name_in(header)};

  // SkyPilot only warns of these too, and its own files have keys that it has since dropped.
  const std::set<std::string> known{"name", "execution", "primary_tasks", "termination_delay",
                                    "inter_connection"};
  for (const auto& [name, field] : header.entries()) {
    if (known.contains(name)) continue;
    job.warnings.push_back(fmt::format("{}:{}: '{}' is ignored, since it is none of {}", file,
                                       field.line, printable(name.substr(0, 200)),
                                       fmt::join(known, ", ")));
  }
  if (const Field flag = header["inter_connection"];
      flag && flag.node.as<bool>(true) != flag.node.as<bool>(false)) {
    flag.reject("must be true or false");
  }

  std::set<std::string> ignored;
  std::set<std::string> names;
  int nodes = 0;
  std::size_t port_ranges = 0;
  for (const Field& document : std::span(documents).subspan(1)) {
    job.tasks.push_back(task_in(document, overrides, environment, ignored));
    nodes += job.tasks.back().nodes;
    if (nodes > kMaxNodes)
      document.reject(fmt::format("brings the job to more than {} nodes", kMaxNodes));
    port_ranges += job.tasks.back().ports.size();
    if (port_ranges > kMaxPortRanges)
      document.reject(fmt::format("brings the job to more than {} port ranges", kMaxPortRanges));
    if (!names.insert(peer_prefix(job.tasks.back())).second)
      document["name"].reject(
          "is an earlier task's too, or differs from it only in case, '-' or '_'");
  }
  claim_ports(job.tasks);
  read_header(header, job);
  if (!ignored.empty()) {
    job.warnings.push_back(
        fmt::format("these keys are for a cloud or SkyPilot's server, and are ignored: {}",
                    fmt::join(ignored, ", ")));
  }
  return job;
}

}  // namespace rlrun::jobgroup
