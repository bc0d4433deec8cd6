// The CPU and memory limits that cgroups put on this process.
#pragma once

#include <filesystem>
#include <optional>

namespace rlrun::placement {

struct CgroupLimits {
  std::optional<double> cpus{};
  std::optional<std::size_t> memory{};
};

/// Returns the tightest limits among this process's cgroups and their ancestors, in cgroup v1 or
/// v2. Files are read under `root` in place of "/".
CgroupLimits read_cgroup_limits(const std::filesystem::path& root);

}  // namespace rlrun::placement
