// Finding and reading the cluster's processes. A process id holds only on its own node.
#pragma once

#include <unistd.h>

#include <fstream>
#include <stdexcept>
#include <string>

namespace bench {

/// A number in the kernel's status of that process.
inline long status_of(int pid, const std::string& field) {
  std::ifstream status("/proc/" + std::to_string(pid) + "/status");
  std::string word;
  while (status >> word && word != field + ":") continue;
  long number = 0;
  if (!(status >> number)) throw std::runtime_error("process " + std::to_string(pid) + " is gone");
  return number;
}

/// For a worker, whose parent is its shim.
inline int daemon_pid() { return static_cast<int>(status_of(getppid(), "PPid")); }

/// From `rlrun status`.
int head_pid();

}  // namespace bench
