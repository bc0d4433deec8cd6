// The limits that control groups put on this process.
#pragma once

#include <filesystem>
#include <optional>

namespace rlrun::placement {

struct CgroupLimits {
  std::optional<double> cpus{};
  std::optional<std::size_t> memory{};
};

/// The least of each over this process's groups and their parents, in version 1 or 2. `root` stands
/// for "/".
CgroupLimits read_cgroup_limits(const std::filesystem::path& root);

}  // namespace rlrun::placement
