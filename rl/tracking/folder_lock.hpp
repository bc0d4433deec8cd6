// `FolderLock` is the file lock that keeps two runs out of one folder.
//
// A later attempt of the same Slurm job takes the lock over. The earlier attempt may be cut off
// from the cluster and still see the folder, and NFS keeps a lost node's locks. An attempt that
// finds its lock taken over exits at once.
#pragma once

#include <filesystem>
#include <thread>

#include "base/os/fd.hpp"

namespace rlrun::rl {

class FolderLock {
 public:
  /// Takes the lock. Throws if another run holds it.
  explicit FolderLock(const std::filesystem::path& folder);

  /// Returns whether a file with that content could be a lock file.
  static bool is_lock(const std::string& content);

 private:
  Fd file_;
  std::jthread watcher_;
};

}  // namespace rlrun::rl
