// A training run's folder, as the dashboard shows it.
#pragma once

#include "cli/inspect/json_lines.hpp"

namespace rlrun::cli {

/// `folder`, `metrics` and `events`. A long run's metrics are thinned. Lines that are not JSON
/// objects are counted as `unread`, and a file that cannot be read is a `problem`.
json::object read_run(const std::filesystem::path& folder,
                      const ReadPart& read = read_on_this_host);

/// The last lines of those files in logs/ whose actors `pattern` selects, if it is not empty.
json::array read_run_logs(const std::filesystem::path& folder, const std::string& pattern);

}  // namespace rlrun::cli
