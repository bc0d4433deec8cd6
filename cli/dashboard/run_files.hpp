// A training run's folder, as the dashboard shows it.
#pragma once

#include <filesystem>
#include <functional>

#include "cli/inspect/json.hpp"

namespace rlrun::cli {

/// Gives up to a few MiB of a file, from an offset.
using ReadPart = std::function<std::string(const std::filesystem::path&, std::size_t offset)>;

/// `folder`, `metrics` and `events`. A long run's metrics are thinned. Lines that are not JSON
/// objects are counted as `unread`, and a file that cannot be read is a `problem`.
json::object read_run(const std::filesystem::path& folder, const ReadPart& read);

/// The same, of a folder on this host.
json::object read_run(const std::filesystem::path& folder);

/// The last lines of those files in logs/ whose actors `pattern` selects, if it is not empty.
json::array read_run_logs(const std::filesystem::path& folder, const std::string& pattern);

}  // namespace rlrun::cli
