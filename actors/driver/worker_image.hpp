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
  /// Records this process's current arguments, environment and working directory for its workers.
  WorkerImage(std::vector<std::string> arguments, const std::string& cluster);

  /// Adds a shared library and its dependencies to the image. Workers that are already running are
  /// not affected.
  void bring_library(Process& process, const std::filesystem::path& library);

  /// Puts the executable into the object store, and registers the image with the head.
  void publish(Process& process);
  /// Registers the image with the head. A Python driver calls only this, and so has no executable.
  void register_with_head(Process& process);

 private:
  std::vector<std::string> arguments_;
  Environment environment_ = current_environment();
  std::string folder_;
  std::mutex mutex_;
  Paths brought_;
  // The id, hash and size of the executable's copy in the object store. `publish` sets them.
  ObjectId object_{};
  std::string sha256_;
  std::size_t size_ = 0;
};

}  // namespace rlrun::detail
