// Running a command and capturing its output.
#pragma once

#include "base/process/child.hpp"

namespace rlrun {

/// A child process whose stdout and stderr are captured. It starts on construction, with /dev/null
/// as stdin unless the command has its own.
class Captured {
 public:
  /// `name` identifies the command in error messages.
  Captured(std::string name, Command command);

  /// Waits for the command and returns its stdout. Throws, with the last lines of its stderr,
  /// unless it exits with status 0 within `limit`.
  std::string finish(Duration limit = forever);

 private:
  std::string name_;
  Fd output_ = make_memory_file("output");
  Fd errors_ = make_memory_file("errors");
  Child child_;
};

inline std::string output_of(const std::vector<std::string>& arguments) {
  return Captured(arguments.at(0), {arguments}).finish();
}

}  // namespace rlrun
