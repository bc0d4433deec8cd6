// Child processes.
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

struct ExitStatus {
  int code = 0;
  int signal = 0;

  /// As a shell reports it.
  [[nodiscard]] int as_code() const { return signal != 0 ? 128 + signal : code; }
  /// "died of SIGKILL" or "exited with status 3".
  [[nodiscard]] std::string describe() const;
};

struct Command {
  std::vector<std::string> arguments;
  /// What to run, if it is not the first argument looked up in PATH.
  std::string executable{};
  Environment environment = current_environment();
  std::string folder{};
  /// The child's descriptors, each with the one of ours that it copies. It has no other above 2.
  std::map<int, int> descriptors{};
  /// Leave the terminal's reach, and lead a process group that ends with the child.
  bool own_session = false;
};

/// Kills and reaps its process on destruction.
class Child {
 public:
  /// Throws, naming the program, if it cannot be started.
  static Child spawn(const Command& command);
  /// Runs `body` in a copy of this process, in its own session. Of the descriptors above 2 it has
  /// only the `kept`. The caller must have no other thread that takes locks.
  static Child fork(const char* name, const std::set<int>& kept, const std::function<int()>& body);

  Child(Child&&) noexcept = default;
  ~Child();

  [[nodiscard]] pid_t pid() const { return pid_; }
  /// Becomes readable when the process ends.
  [[nodiscard]] int pidfd() const { return pidfd_.get(); }
  void signal(int number) const;
  std::optional<ExitStatus> wait_for(Duration timeout);
  ExitStatus wait();
  /// Lets the process outlive this object.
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

/// This process's own executable.
std::filesystem::path own_executable();

}  // namespace rlrun
