#include "cli/commands/up.hpp"

#include <rlrun/errors.hpp>

#include <boost/algorithm/string/replace.hpp>
#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include "base/log.hpp"
#include "base/os/environment.hpp"
#include "base/os/files.hpp"
#include "base/process/captured.hpp"
#include "base/text.hpp"
#include "cli/output/print.hpp"
#include "launchers/cloud/cloud_file.hpp"
#include "launchers/common/program.hpp"
#include "launchers/slurm/controller.hpp"

namespace rlrun::cli {
namespace {

using Words = std::vector<std::string>;

/// A handle to the background launcher, which is a local process or a Slurm job.
struct Background {
  std::function<bool()> has_ended;
  Action end;
};

Background start_here(const Words& command, const Fd& log) {
  const Fd nothing = open_nothing();
  Child child = Child::spawn({.arguments = command,
                              .descriptors = {{STDIN_FILENO, nothing.get()},
                                              {STDOUT_FILENO, log.get()},
                                              {STDERR_FILENO, log.get()}},
                              .own_session = true});
  const pid_t pid = child.pid();
  // This process never reaps the child, so the child's pid cannot be reused and is safe to signal
  // later.
  const auto ended = std::make_shared<Fd>(dup(child.pidfd()));
  child.detach();
  return {[ended] { return wait_readable(ended->get(), Duration::zero()); },
          [pid] { kill(pid, SIGTERM); }};
}

/// Returns a sentence about the job's state, or nothing once the job has ended.
std::optional<std::string> news_of(const std::string& id) {
  try {
    const slurm::Standing job = slurm::standing_of({id, id});
    if (job.state.empty()) return std::nullopt;
    return fmt::format("job {} is {}{}", id, job.state,
                       job.reason == "None" ? "" : " for " + job.reason);
  } catch (const Error& error) {
    // Slurm forgets a job some time after its end. Any other failure leaves the job in the queue,
    // where it would take its nodes with nobody waiting for it.
    if (std::string_view(error.what()).find("Invalid job id") != std::string_view::npos)
      return std::nullopt;
    return fmt::format("cannot ask about job {}, and will try again: {}", id, error.what());
  }
}

Background start_as_job(const Words& command, const Words& options, const std::string& name,
                        const std::filesystem::path& log) {
  Words sbatch{"sbatch", "--parsable", "--no-kill", "--job-name=" + name};
  sbatch.insert(sbatch.end(), options.begin(), options.end());
  const std::string output = boost::replace_all_copy(log.string(), "%", "%%");
  sbatch.insert(sbatch.end(), {"--output=" + output, "--error=" + output, "--open-mode=append",
                               "--wrap=exec " + shell_line(command)});
  const std::string printed = output_of(sbatch);
  const std::string id = printed.substr(0, printed.find_first_of(";\n"));
  return {[id, next_look = TimePoint{}, shown = std::string()]() mutable {
            if (steady_now() < next_look) return false;
            next_look = deadline_after(std::chrono::seconds(2));
            const std::optional<std::string> news = news_of(id);
            const std::string line = news.value_or(fmt::format("job {} has ended", id));
            if (std::exchange(shown, line) != line) report(line);
            return !news;
          },
          [id] { output_of({"scancel", id}); }};
}

/// Prints the log's complete lines from `offset` on, and advances `offset`. Returns true at the
/// line that says that the cluster is up.
bool show_log(const std::filesystem::path& path, off_t& offset, const std::string& name) {
  // Reopen the file each time, or NFS would not show what another host has appended.
  const Fd file(check(open(path.c_str(), O_RDONLY | O_CLOEXEC), "cannot read " + path.string()));
  lseek(file.get(), offset, SEEK_SET);
  std::string text;
  while (read_more(file.get(), text)) continue;
  while (const auto line = take_line(text)) {
    offset += std::ssize(*line) + 1;
    if (line->ends_with(launchers::readiness_of(name))) return true;
    write_all(STDERR_FILENO, printable(*line) + "\n", "cannot show the log");
  }
  return false;
}

}  // namespace

int bring_up(const launchers::Launch& launch, const Words& flags,
             const std::optional<Words>& sbatch_options) {
  const std::string name =
      launch.cloud_file.empty()
          ? launchers::cluster_name(launch)
          : cloud::parse_cloud(cloud::read_source(launch.cloud_file), launch.name).name;
  Words command{own_executable(), "stay"};
  command.insert(command.end(), flags.begin(), flags.end());
  command.push_back("--name=" + name);

  const std::filesystem::path path = home_folder() / "logs" / (name + ".log");
  make_folders(path.parent_path());
  const Fd log = open_to_append(path, 0600);
  off_t offset = lseek(log.get(), 0, SEEK_END);

  SignalQueue signals{SIGINT, SIGTERM, SIGHUP};
  const Background launcher = sbatch_options ? start_as_job(command, *sbatch_options, name, path)
                                             : start_here(command, log);
  std::optional<SignalQueue::Signal> signal;
  for (bool has_ended = false; !has_ended;) {
    has_ended = launcher.has_ended();
    if (show_log(path, offset, name) && !signal && !has_ended) {
      report(fmt::format("{}; its log is {}", launchers::readiness_of(name), path.string()));
      print(name + "\n");
      return 0;
    }
    if (!wait_readable(signals.fd(), std::chrono::milliseconds(20))) continue;
    signal = signals.take();
    launcher.end();
  }
  return signal ? ExitStatus{.signal = signal->number}.as_code() : 1;
}

}  // namespace rlrun::cli
