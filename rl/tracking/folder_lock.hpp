// `FolderLock` is the file lock that keeps two runs out of one folder.
//
// A requeued Slurm job takes the lock over from its earlier attempt, because that attempt may never
// release it: NFS keeps a lost node's locks, and a node that is cut off from the cluster may still
// be running and see the folder. An attempt that finds its lock taken over exits at once.
//
// Each run also holds a `Lease`, since it cannot tell whether other nodes see its lock.
#pragma once

#include <filesystem>
#include <optional>
#include <thread>

#include "base/os/fd.hpp"
#include "rl/tracking/lease.hpp"

namespace rlrun::rl {

class FolderLock {
 public:
  /// Takes the lock. Throws if another run holds it.
  explicit FolderLock(const std::filesystem::path& folder);

  /// Returns whether the text is a valid lock file: either empty, or one line that names the
  /// holder.
  static bool is_lock(const std::string& content);

 private:
  Fd file_;
  std::optional<Lease> lease_;
  std::jthread watcher_;
};

}  // namespace rlrun::rl
