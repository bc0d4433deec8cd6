// Commands that change a running cluster.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace rlrun::cli {

/// `rlrun stop`: returns when every driver has ended.
void stop_drivers(const std::optional<std::string>& cluster);

/// `rlrun scale`: returns when the group has that size.
void scale_group(const std::optional<std::string>& cluster, const std::string& group,
                 std::uint32_t size);

}  // namespace rlrun::cli
