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

void print_tasks(const rlrun::jobgroup::Job& job) {
  for (const auto& task : job.tasks) {
    fmt::print("{}.{}: {} x ({:g} CPUs, {:g} GPUs, {}){}\n", task.name, job.name, task.nodes,
               task.resources.cpus, task.resources.gpus, rlrun::format_bytes(task.resources.memory),
               task.is_primary ? "" : ", auxiliary");
  }
}

}  // namespace

int main(int argc, char** argv) {
  std::string file;
  std::string cluster;
  bool is_dry_run = false;
  std::string log_folder;
  std::vector<std::string> assignments;
  CLI::App app("Runs a SkyPilot job group. docs/services.md says what differs.", "rlrun group");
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
    auto job = rlrun::jobgroup::parse_job(rlrun::read_file(file), file, overrides_in(assignments),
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
