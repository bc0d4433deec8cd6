// The driver program of `rlrun group`, which runs a SkyPilot job group. It uses only rlrun's public
// API.
#include <rlrun/rlrun.hpp>

#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include "base/log.hpp"
#include "base/os/files.hpp"
#include "base/text.hpp"
#include "launchers/jobgroup/run_job.hpp"

namespace {

/// Parses --env arguments: KEY=VALUE, or KEY alone for its value in this environment.
rlrun::Environment overrides_in(const std::vector<std::string>& assignments) {
  rlrun::Environment overrides;
  for (const std::string& each : assignments) {
    const std::size_t equals = each.find('=');
    const auto value =
        equals == std::string::npos ? rlrun::variable(each) : each.substr(equals + 1);
    if (!value) throw rlrun::Error("--env " + each + " has no value, and is not set");
    overrides[each.substr(0, equals)] = *value;
  }
  return overrides;
}

std::string describe_request(const rlrun::Resources& resources) {
  std::vector<std::string> parts;
  const auto count = [&](double amount, const char* unit) {
    if (amount > 0) parts.push_back(fmt::format("{:g} {}{}", amount, unit, amount == 1 ? "" : "s"));
  };
  count(resources.cpus, "CPU");
  count(resources.gpus, "GPU");
  if (resources.memory > 0) parts.push_back(rlrun::format_bytes(resources.memory));
  return parts.empty() ? "no CPUs, GPUs or memory" : fmt::format("{}", fmt::join(parts, ", "));
}

void print_tasks(const rlrun::jobgroup::Job& job) {
  for (const auto& task : job.tasks) {
    fmt::print("{}.{}: {} x ({}){}\n", task.name, job.name, task.nodes,
               describe_request(task.resources), task.is_primary ? "" : ", auxiliary");
  }
}

}  // namespace

int main(int argc, char** argv) {
  std::string file;
  std::string cluster;
  bool is_dry_run = false;
  std::string log_folder;
  std::vector<std::string> assignments;
  CLI::App app("Runs a SkyPilot job group. docs/job-groups.md says what differs.", "rlrun group");
  app.add_option("JOB.yaml", file, "The group, and a document for each task")
      ->required()
      ->type_name("");
  app.add_option("--env,--secret", assignments, "A variable for every task")
      ->type_name("KEY[=VALUE]")
      ->allow_extra_args(false);
  app.add_option("--cluster", cluster,
                 "A running one. Default: RLRUN_CLUSTER, else it starts one of this node")
      ->type_name("NAME|JOBID|HOST:PORT");
  app.add_option("--log-dir", log_folder, "Also write each task's output to a file there")
      ->type_name("FOLDER");
  app.add_flag("--dry-run", is_dry_run, "Check the file, and print its tasks");
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& success) {
    return app.exit(success);
  } catch (const CLI::ParseError& error) {
    rlrun::report(error.what());
    return 2;
  }
  const auto read_job = [&] {
    const std::string text = rlrun::read_file(file, rlrun::jobgroup::kMaxJobFileBytes);
    auto job = rlrun::jobgroup::parse_job(text, file, overrides_in(assignments),
                                          rlrun::current_environment());
    std::ranges::for_each(job.warnings, rlrun::report);
    return job;
  };
  try {
    if (is_dry_run) return print_tasks(read_job()), 0;
  } catch (const std::exception& error) {
    rlrun::report(error.what());
    return 1;
  }
  if (!cluster.empty()) setenv("RLRUN_CLUSTER", cluster.c_str(), 1);  // NOLINT(*-mt-unsafe)
  return rlrun::run_main(argc, argv, [&](const rlrun::Session& session) {
    const auto job = read_job();
    if (!log_folder.empty()) session.log_to(log_folder);
    rlrun::jobgroup::run_job(job);
  });
}
