#include "launchers/slurm/srun.hpp"

#include <rlrun/errors.hpp>

#include <fmt/format.h>

#include "base/files.hpp"
#include "base/ids.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "launchers/local/parent.hpp"
#include "launchers/slurm/controller.hpp"
#include "launchers/slurm/step_shape.hpp"
#include "runtime/discovery/home.hpp"

namespace rlrun::slurm {
namespace {

constexpr std::string_view kTaskFlag = "--from-srun=";

/// srun would take a lone colon for the start of another program, so each of these gets one more.
bool is_colons(const std::string& argument) {
  return !argument.empty() && argument.find_first_not_of(':') == std::string::npos;
}

/// It goes with its owner.
struct StatusFile {
  explicit StatusFile(const std::string& step) : path(discovery::home_folder() / "steps" / step) {
    make_folders(path.parent_path());
    create_private_file(path, "");
  }
  StatusFile(const StatusFile&) = delete;
  ~StatusFile() {
    std::error_code ignored;
    std::filesystem::remove(path, ignored);
  }

  std::filesystem::path path;
};

void pass_on(const Job& job, const std::string& name, Child& srun, int signal) {
  try {
    // Else Slurm is ending it, and has signalled the tasks itself.
    if (standing_of(job).state != "RUNNING") return;
    if (!signal_step(job, name, signal) && launchers::asks_to_end(signal)) srun.signal(SIGTERM);
  } catch (const Error& error) {
    report(fmt::format("cannot pass signal {} on to the job's nodes: {}", signal, error.what()));
  }
}

}  // namespace

int run_on_every_node(const Job& job, const std::vector<std::string>& srun_options,
                      const std::vector<std::string>& arguments) {
  const std::string name = fmt::format("rlrun-{:08x}", random_number() >> 32U);
  const StatusFile status(name);
  // Each of these overrides what srun would inherit from sbatch or from the site's defaults.
  std::vector<std::string> common{
      "--kill-on-bad-exit=0", "--wait=0", "--no-kill", "--export=ALL",
      "--cpu-bind=none",      "--whole",  "--input=0", "--job-name=" + name};
  common.insert(common.end(), srun_options.begin(), srun_options.end());
  common.insert(common.end(),
                {own_executable(), fmt::format("{}{}", kTaskFlag, status.path.string())});
  for (const std::string& each : arguments) common.push_back(is_colons(each) ? each + ":" : each);

  Command srun{{"srun"}};
  std::erase_if(srun.environment, [](const auto& entry) {
    return entry.first.starts_with("SLURM_GPUS_PER_TASK") ||
           entry.first.starts_with("SLURM_TRES_PER_TASK");
  });
  for (const auto& shape : step_shapes(details_of(job))) {
    if (srun.arguments.size() > 1) srun.arguments.emplace_back(":");
    srun.arguments.insert(srun.arguments.end(), shape.begin(), shape.end());
    srun.arguments.insert(srun.arguments.end(), common.begin(), common.end());
  }

  launchers::Parent parent;
  Child& step = parent.spawn(srun);
  while (!launchers::has_ended(step)) {
    if (const auto signal = parent.wait(forever)) pass_on(job, name, step, signal->number);
  }
  return parse_number<int>(read_file(status.path)).value_or(step.wait().as_code());
}

Task::Task(std::vector<std::string>& arguments) {
  if (arguments.empty() || !arguments.front().starts_with(kTaskFlag)) return;
  status_file_ = arguments.front().substr(kTaskFlag.size());
  arguments.erase(arguments.begin());
  for (std::string& argument : arguments) {
    if (is_colons(argument)) argument.pop_back();
  }
}

void Task::leave_status(int status) const {
  std::error_code unshared;
  if (std::filesystem::exists(status_file_, unshared))
    replace_file(status_file_, std::to_string(status));
}

}  // namespace rlrun::slurm
