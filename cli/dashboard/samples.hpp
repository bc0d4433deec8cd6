#pragma once

#include <filesystem>

#include "cli/inspect/json.hpp"

namespace rlrun::cli {

/// Answers the page's question about a run's batch log. With `history`, a prompt id, the answer has
/// `history`: that prompt's groups over the steps. Otherwise it has `files`, and of the file that
/// `step` and `evaluation` name, or else the newest, `prompts` and the `group` at `index`.
json::object samples_for(const std::filesystem::path& folder, const json::object& asked);

}  // namespace rlrun::cli
