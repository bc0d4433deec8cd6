#include "base/process/child.hpp"

#include <rlrun/errors.hpp>

#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <filesystem>

#include "base/log.hpp"
#include "base/process/process_tree.hpp"
#include "base/process/signals.hpp"
#include "base/text.hpp"

namespace rlrun {
namespace {

std::vector<char*> null_terminated(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (std::string& text : strings) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

void close_all_but(const std::set<int>& kept) {
  int next = STDERR_FILENO + 1;
  for (const int fd : kept) {
    for (; next < fd; ++next) close(next);
    next = std::max(next, fd + 1);
  }
  closefrom(next);
}

void unblock_signals() {
  sigset_t none;
  sigemptyset(&none);
  pthread_sigmask(SIG_SETMASK, &none, nullptr);
}

}  // namespace

std::string ExitStatus::describe() const {
  if (signal == 0) return fmt::format("exited with status {}", code);
  const char* name = sigabbrev_np(signal);
  return name != nullptr ? fmt::format("died of SIG{}", name)
                         : fmt::format("died of signal {}", signal);
}

Child Child::spawn(const Command& command) {
  std::vector<std::string> arguments = command.arguments;
  std::vector<std::string> variables;
  variables.reserve(command.environment.size());
  for (const auto& [name, value] : command.environment) {
    variables.push_back(fmt::format("{}={}", name, value));
  }

  // First duplicate each source descriptor to a number above all the targets. Otherwise one dup2
  // could overwrite the source of a later one.
  const int first_free =
      std::max(3, command.descriptors.empty() ? 0 : command.descriptors.rbegin()->first + 1);
  std::map<int, Fd> sources;
  for (const auto& [target, source] : command.descriptors) {
    sources[target] =
        Fd(check(fcntl(source, F_DUPFD_CLOEXEC, first_free), "cannot copy a descriptor"));
  }

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (const auto& [target, source] : sources) {
    posix_spawn_file_actions_adddup2(&actions, source.get(), target);
  }
  for (int fd = STDERR_FILENO + 1; fd < first_free; ++fd) {
    if (!sources.contains(fd)) posix_spawn_file_actions_addclose(&actions, fd);
  }
  posix_spawn_file_actions_addclosefrom_np(&actions, first_free);
  if (!command.folder.empty()) {
    posix_spawn_file_actions_addchdir_np(&actions, command.folder.c_str());
  }

  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigaddset(&signals, SIGPIPE);
  sigaddset(&signals, SIGXFSZ);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF |
                                            (command.own_session ? POSIX_SPAWN_SETSID : 0));

  pid_t pid = 0;
  const std::string& program = command.executable.empty() ? arguments.at(0) : command.executable;
  const int error =
      posix_spawnp(&pid, program.c_str(), &actions, &attributes, null_terminated(arguments).data(),
                   null_terminated(variables).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) {
    throw Error(describe_failed_start(fmt::format("cannot run '{}'", arguments.at(0)), error));
  }
  return {pid, command.own_session};
}

Child Child::fork(const char* name, const std::set<int>& kept, const std::function<int()>& body) {
  std::fflush(nullptr);
  const pid_t pid = ::fork();
  if (pid < 0) throw Error(describe_failed_start("cannot start a process", errno));
  if (pid != 0) return {pid, true};
  int code = 1;
  try {
    setsid();
    close_all_but(kept);
    prctl(PR_SET_NAME, name);
    outlive_job_signals();
    unblock_signals();
    code = body();
  } catch (const std::exception& error) {
    report(error.what());
  }
  _exit(code);  // Do not unwind: the callers' stack frames and destructors belong to the parent.
}

Child::Child(pid_t pid, bool leads_group)
    : pid_(pid), leads_group_(leads_group), pidfd_(watch_process(pid)) {
  if (pidfd_) return;
  const int error = errno;
  signal(SIGKILL);
  wait();
  errno = error;
  throw_errno("cannot watch a child process");
}

Child::~Child() {
  if (!pidfd_) return;
  signal(SIGKILL);
  wait();
}

void Child::signal(int number) const {
  if (!status_) kill(pid_, number);
}

std::optional<ExitStatus> Child::wait_for(Duration timeout) {
  if (!status_ && !wait_readable(pidfd_.get(), timeout)) return std::nullopt;
  return wait();
}

ExitStatus Child::wait() {
  if (status_) return *status_;
  siginfo_t info{};
  TEMP_FAILURE_RETRY(waitid(P_PID, pid_, &info, WEXITED | WNOWAIT));
  // Kill the child's process group before reaping the child: until then, the group's id cannot be
  // reused.
  if (leads_group_ && info.si_pid == pid_) kill(-pid_, SIGKILL);
  waitpid(pid_, nullptr, 0);
  return status_.emplace(info.si_code == CLD_EXITED ? ExitStatus{.code = info.si_status}
                                                    : ExitStatus{.signal = info.si_status});
}

std::filesystem::path own_executable() { return std::filesystem::read_symlink("/proc/self/exe"); }

void adopt_orphans() { check(prctl(PR_SET_CHILD_SUBREAPER, 1), "cannot adopt orphans"); }

}  // namespace rlrun
