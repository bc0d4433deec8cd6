#include "launchers/slurm/srun.hpp"

#include <rlrun/errors.hpp>

#include <fmt/format.h>

#include "base/ids.hpp"
#include "base/log.hpp"
#include "base/os/environment.hpp"
#include "base/os/files.hpp"
#include "base/text.hpp"
#include "launchers/common/container.hpp"
#include "launchers/common/subreaper.hpp"
#include "launchers/slurm/controller.hpp"
#include "launchers/slurm/own_job.hpp"
#include "launchers/slurm/relay.hpp"
#include "launchers/slurm/step_shape.hpp"
#include "runtime/discovery/home.hpp"
#include "runtime/discovery/record.hpp"

namespace rlrun::slurm {
namespace {

constexpr std::string_view kTaskFlag = "--from-srun=";
/// An internal rlrun flag that sets one environment variable of an srun task, or unsets it if the
/// value is empty. A flag is needed because the components of a heterogeneous step share one
/// environment, while each has its own arguments.
constexpr std::string_view kVariableFlag = "--job-variable=";

/// Returns whether `argument` consists only of colons. Such an argument is escaped by adding a
/// colon, since srun treats a lone ":" as the separator between two programs.
bool is_colons(const std::string& argument) {
  return !argument.empty() && argument.find_first_not_of(':') == std::string::npos;
}

/// The file in which the head node leaves its exit status. The destructor removes it.
struct StatusFile {
  explicit StatusFile(const std::string& step) : path(home_folder() / "steps" / step) {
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
    // Do not forward the signal if the job is no longer running: Slurm is then ending the job, and
    // has signalled the tasks itself.
    if (standing_of(job).state != "RUNNING") return;
    if (!signal_step(job, name, signal) && launchers::asks_to_end(signal)) srun.signal(SIGTERM);
  } catch (const Error& error) {
    report(fmt::format("cannot pass signal {} on to the job's nodes: {}", signal, error.what()));
  }
}

}  // namespace

int run_on_every_node(const Job& job, const launchers::Launch& launch,
                      const std::vector<std::string>& arguments) {
  const std::string name = fmt::format("rlrun-{:08x}", random_number() >> 32U);
  const StatusFile status(name);
  // On NFS, a node that had looked for these in vain would not see them for up to a minute.
  make_folders(discovery::record_path("any").parent_path());
  discovery::user_token();
  const auto [srun_options, prefix] = launchers::container_for(launch);
  // Each of these options overrides a value that srun would otherwise inherit from sbatch or from
  // the site's defaults.
  std::vector<std::string> common{
      "--kill-on-bad-exit=0", "--wait=0", "--no-kill", "--export=ALL",
      "--cpu-bind=none",      "--whole",  "--input=0", "--job-name=" + name};
  common.insert(common.end(), srun_options.begin(), srun_options.end());
  common.insert(common.end(), prefix.begin(), prefix.end());
  common.insert(common.end(),
                {own_executable(), fmt::format("{}{}", kTaskFlag, status.path.string())});
  const std::vector<Fields> components = components_of(job);
  Command srun{.arguments = {"srun"},
               .environment = hide_variables(current_environment(), components.front())};
  // Without SLURM_HET_SIZE, srun would try to fit all components of a heterogeneous step into the
  // job's first component.
  if (components.size() > 1) srun.environment["SLURM_HET_SIZE"] = std::to_string(components.size());
  std::vector<std::string>& words = srun.arguments;
  for (const Fields& component : components) {
    if (words.size() > 1) words.emplace_back(":");
    std::ranges::copy(step_shape(component), std::back_inserter(words));
    std::ranges::copy(common, std::back_inserter(words));
    for (const auto& [key, value] : true_variables(component)) {
      words.push_back(fmt::format("{}{}={}", kVariableFlag, key, value));
    }
    for (const std::string& each : arguments) words.push_back(is_colons(each) ? each + ":" : each);
  }

  std::optional<Relay> relay;
  if (!prefix.empty()) relay.emplace(status.path.string() + ".relay", srun.environment);
  launchers::Subreaper parent;
  Child& step = parent.spawn(srun);
  while (!launchers::has_ended(step)) {
    if (const auto signal = parent.wait(relay ? Duration(Relay::kInterval) : forever))
      pass_on(job, name, step, signal->number);
    if (relay) relay->serve();
  }
  return parse_number<int>(read_file(status.path)).value_or(step.wait().as_code());
}

Task::Task(std::vector<std::string>& arguments) {
  if (arguments.empty() || !arguments.front().starts_with(kTaskFlag)) return;
  status_file_ = arguments.front().substr(kTaskFlag.size());
  arguments.erase(arguments.begin());
  Environment environment = restore_variables(current_environment());
  for (; !arguments.empty() && arguments.front().starts_with(kVariableFlag);
       arguments.erase(arguments.begin())) {
    const std::vector<std::string> parts = split(arguments.front(), '=');
    environment[parts.at(1)] = parts.at(2);
    if (parts.at(2).empty()) environment.erase(parts.at(1));
  }
  replace_environment(environment);
  for (std::string& argument : arguments) {
    if (is_colons(argument)) argument.pop_back();
  }
}

std::optional<Job> Task::job() const {
  return status_file_.empty() ? find_own_job() : read_job(current_environment());
}

void Task::leave_status(int status) const {
  std::error_code unshared;
  if (std::filesystem::exists(status_file_, unshared))
    replace_file(status_file_, std::to_string(status));
}

}  // namespace rlrun::slurm
