// What Prometheus reads at /metrics.
#pragma once

#include "cli/inspect/json.hpp"

namespace rlrun::cli {

/// `state` is the dashboard's: a `cluster` and a `run`, of which either may be null.
std::string metrics_of(const json::value& state);

}  // namespace rlrun::cli
