// A command that is run for what it prints.
#pragma once

#include "base/process/child.hpp"

namespace rlrun {

/// It starts at once, with no input.
class Captured {
 public:
  /// `name` is what errors call it.
  Captured(std::string name, Command command);

  /// Its standard output. Throws, with the last lines of its stderr, unless it ends within `limit`
  /// and with status 0.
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
