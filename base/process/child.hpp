// Utilities to start, monitor and kill child processes.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/os/environment.hpp"
#include "base/os/fd.hpp"
#include "base/process/descendants.hpp"

namespace rlrun {

/// How a process ended: with an exit code, or by a signal if `signal` is not 0.
struct ExitStatus {
  int code = 0;
  int signal = 0;

  /// Returns the status as a shell reports it.
  [[nodiscard]] int as_code() const { return signal != 0 ? 128 + signal : code; }
  /// Returns a phrase such as "died of SIGKILL" or "exited with status 3".
  [[nodiscard]] std::string describe() const;
};

/// A program to start, with its arguments and environment.
struct Command {
  std::vector<std::string> arguments;
  /// The program to run. If it is empty, the first argument is looked up in PATH.
  std::string executable{};
  Environment environment = current_environment();
  std::string folder{};
  /// The file descriptors to pass to the child. Each key is a descriptor in the child, and its
  /// value is the parent's descriptor to duplicate. The child inherits no others above 2.
  std::map<int, int> descriptors{};
  /// Whether the child calls setsid. It then gets no signals from the terminal, and its process
  /// group is killed when it is reaped.
  bool own_session = false;
};

/// An owned child process, which is killed and reaped on destruction.
class Child {
 public:
  /// Starts `command`. Throws, naming the program, if it cannot be started.
  static Child spawn(const Command& command);
  /// Forks, and runs `body` in the child, in a new session. The child closes all descriptors above
  /// 2 except `kept`. The caller must have no other thread that takes locks.
  static Child fork(const char* name, const std::set<int>& kept, const std::function<int()>& body);

  Child(Child&&) noexcept = default;
  ~Child();

  [[nodiscard]] pid_t pid() const { return pid_; }
  /// Returns a pidfd, which becomes readable when the process ends.
  [[nodiscard]] int pidfd() const { return pidfd_.get(); }
  void signal(int number) const;
  std::optional<ExitStatus> wait_for(Duration timeout);
  ExitStatus wait();
  /// Gives up ownership of the child process, so that the destructor does not kill it.
  void detach() { pidfd_.reset(); }

 private:
  Child(pid_t pid, bool leads_group);

  pid_t pid_;
  bool leads_group_;
  Fd pidfd_;
  std::optional<ExitStatus> status_;
};

/// Makes this process a subreaper: a descendant whose parent dies becomes its child.
void adopt_orphans();

/// Returns the path of this process's executable.
std::filesystem::path own_executable();

}  // namespace rlrun
