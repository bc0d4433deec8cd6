// A training run's folder, as the dashboard shows it.
#pragma once

#include "cli/inspect/json_lines.hpp"

namespace rlrun::cli {

/// Returns an object with the run's `folder`, `metrics` and `events`. A long run's metrics are
/// downsampled. `unread` counts the lines that are not JSON objects, and `problem` says why a file
/// cannot be read.
json::object read_run(const std::filesystem::path& folder,
                      const ReadPart& read = read_on_this_host);

/// Returns the last lines of the files in the run's logs/, for the actors that `pattern` selects,
/// or for all if it is empty.
json::array read_run_logs(const std::filesystem::path& folder, const std::string& pattern);

}  // namespace rlrun::cli
