// `rlrun status`
#pragma once

#include <optional>
#include <string>

namespace rlrun::cli {

void print_status(const std::optional<std::string>& cluster, bool as_json);

}  // namespace rlrun::cli
