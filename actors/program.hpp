// A driver's executable and surroundings, from which its workers are started.
#pragma once

#include <string>
#include <vector>

#include "actors/process.hpp"
#include "base/environment.hpp"

namespace rlrun::detail {

class Program {
 public:
  /// Takes the arguments, the variables and the working folder as they are now.
  Program(int argc, char** argv, const std::string& cluster);

  /// Puts the executable into the store, and tells the head.
  void publish(Process& process) const;

 private:
  std::vector<std::string> arguments_;
  Environment environment_ = current_environment();
  std::string folder_;
};

}  // namespace rlrun::detail
