// A worker image is what a driver's workers are started from: its executable, libraries, arguments,
// environment and working directory.
#pragma once

#include <string>
#include <vector>

#include "actors/core/process.hpp"
#include "base/os/environment.hpp"
#include "base/os/libraries.hpp"

namespace rlrun::detail {

class WorkerImage {
 public:
  /// Captures the arguments, the environment and the working directory as they are now.
  WorkerImage(int argc, char** argv, const std::string& cluster);

  void bring_library(const std::filesystem::path& library);

  /// Puts the executable into the object store, and registers the image with the head.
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
