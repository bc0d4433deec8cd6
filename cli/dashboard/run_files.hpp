// Reads a training run's metrics, events and logs from its output folder, for the dashboard.
#pragma once

#include "cli/inspect/json_lines.hpp"

namespace rlrun::cli {

/// Returns an object with the run's `folder`, `metrics` and `events`. A long run's metrics are
/// downsampled. `unread` counts the lines that are not JSON objects, and `problem` says why a file
/// cannot be read.
json::object read_run(const std::filesystem::path& folder,
                      const ReadPart& read = read_on_this_host);

/// Returns the last lines of each actor's log file in the run's logs/ folder. A non-empty `pattern`
/// limits the result to the actors that match it.
json::array read_run_logs(const std::filesystem::path& folder, const std::string& pattern);

}  // namespace rlrun::cli
