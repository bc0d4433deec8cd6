// Formats the metrics that the dashboard serves to Prometheus at /metrics.
#pragma once

#include "cli/inspect/json.hpp"

namespace rlrun::cli {

/// Returns `state` in Prometheus's text format. `state` comes from `DataSource::state`; its
/// `cluster` and its `run` may each be null.
std::string metrics_of(const json::value& state);

}  // namespace rlrun::cli
