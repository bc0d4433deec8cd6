// Puts files at paths of a user's choice, such as /code, for one process tree and without root.
#pragma once

#include <filesystem>
#include <vector>

namespace rlrun::task_entry {

struct Mount {
  std::filesystem::path source, target;  ///< Both are absolute.
};

/// Copies each source into `scratch`, and mounts the copy on its target in a new mount namespace. A
/// target that is missing is made for real only under a folder that the user may write to, other
/// than the root. This process must have one thread.
void mount_copies(const std::vector<Mount>& mounts, const std::filesystem::path& scratch);

}  // namespace rlrun::task_entry
