#include "placement/cgroups.hpp"

#include <algorithm>
#include <fstream>
#include <iterator>
#include <sstream>

#include "base/text.hpp"

namespace rlrun::placement {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

Words words_of(std::istream&& text) { return {std::istream_iterator<std::string>(text), {}}; }

/// Returns word `index` of a file as a number. Returns nothing for an absent file, and for "max"
/// and -1, which mean no limit.
std::optional<std::size_t> number_in(const fs::path& file, std::size_t index = 0) {
  const Words words = words_of(std::ifstream(file));
  return index < words.size() ? parse_number<std::size_t>(words[index]) : std::nullopt;
}

template <class Number>
void lower(std::optional<Number>& limit, Number to) {
  limit = std::min(limit.value_or(to), to);
}

void apply_folder(const fs::path& folder, CgroupLimits& limits) {
  const auto apply_quota = [&](std::optional<std::size_t> quota,
                               std::optional<std::size_t> period) {
    if (quota && period > 0U) {
      lower(limits.cpus, static_cast<double>(*quota) / static_cast<double>(*period));
    }
  };
  apply_quota(number_in(folder / "cpu.max"), number_in(folder / "cpu.max", 1));
  apply_quota(number_in(folder / "cpu.cfs_quota_us"), number_in(folder / "cpu.cfs_period_us"));
  for (const char* file : {"memory.max", "memory.limit_in_bytes"}) {
    if (const auto bytes = number_in(folder / file)) lower(limits.memory, *bytes);
  }
}

/// Returns whether `mount` is the cgroup hierarchy of `controllers`. `mount` is a line of
/// mountinfo, whose last fields are the type, the source and the options. Empty `controllers` mean
/// cgroup v2, for which /proc/self/cgroup lists none.
bool shows(const Words& mount, const std::string& controllers) {
  if (mount.size() < 10) return false;
  if (controllers.empty()) return mount[mount.size() - 3] == "cgroup2";
  return mount[mount.size() - 3] == "cgroup" &&
         std::ranges::count(split(mount.back(), ','), split(controllers, ',').front()) > 0;
}

}  // namespace

CgroupLimits read_cgroup_limits(const fs::path& root) {
  std::vector<Words> mounts;
  std::ifstream mountinfo(root / "proc/self/mountinfo");
  for (std::string line; std::getline(mountinfo, line);) {
    mounts.push_back(words_of(std::istringstream(line)));
  }

  CgroupLimits limits;
  std::ifstream groups(root / "proc/self/cgroup");
  for (std::string number, controllers, group; std::getline(groups, number, ':') &&
                                               std::getline(groups, controllers, ':') &&
                                               std::getline(groups, group);) {
    for (const Words& mount : mounts) {
      if (!shows(mount, controllers)) continue;
      // Make the cgroup's path relative to the mount's root, since a container mounts only its own
      // subtree of the cgroup hierarchy.
      const fs::path inside = fs::path(group).lexically_relative(mount[3]);
      if (inside.empty() || *inside.begin() == "..") continue;
      fs::path folder = root / fs::path(mount[4]).relative_path();
      apply_folder(folder, limits);
      for (const fs::path& name : inside) apply_folder(folder /= name, limits);
    }
  }
  return limits;
}

}  // namespace rlrun::placement
