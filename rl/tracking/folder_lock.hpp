// The lock that keeps two runs out of one folder.
//
// A later attempt of the same Slurm job takes it over. The earlier one may be cut off and still see
// the folder, and NFS keeps a lost node's locks. An attempt that finds its lock taken ends at once.
#pragma once

#include <filesystem>
#include <thread>

#include "base/os/fd.hpp"

namespace rlrun::rl {

class FolderLock {
 public:
  /// Throws if another run has the folder.
  explicit FolderLock(const std::filesystem::path& folder);

  /// Whether a file with that content could be one.
  static bool is_lock(const std::string& content);

 private:
  Fd file_;
  std::jthread watcher_;
};

}  // namespace rlrun::rl
