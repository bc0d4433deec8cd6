// A driver's executable and surroundings, from which its workers are started.
#pragma once

#include <string>
#include <vector>

#include "actors/core/process.hpp"
#include "base/os/environment.hpp"
#include "base/os/libraries.hpp"

namespace rlrun::detail {

class WorkerImage {
 public:
  /// Takes the arguments, the variables and the working folder as they are now.
  WorkerImage(int argc, char** argv, const std::string& cluster);

  void bring_library(const std::filesystem::path& library);

  /// Puts the executable into the store, and tells the head.
  void publish(Process& process);

 private:
  std::vector<std::string> arguments_;
  Environment environment_ = current_environment();
  std::string folder_;
  std::mutex mutex_;
  Paths brought_;
  bool is_published_ = false;
};

}  // namespace rlrun::detail
