#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace rlrun::slurm {

inline constexpr std::size_t kMaxHosts = 65536;

/// Expands a list such as "a,b[01-03,7]" as `scontrol show hostnames` does. Throws, quoting the
/// list, if it is malformed or names more than `kMaxHosts`.
std::vector<std::string> expand_hostlist(std::string_view list);

}  // namespace rlrun::slurm
