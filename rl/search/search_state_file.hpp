// Reads and writes search.json, which saves the trials and results of a hyperparameter search.
// docs/experiments.md gives the format.
#pragma once

#include <filesystem>

#include "rl/search/search_state.hpp"

namespace rlrun::rl {

void write_search_state(const std::filesystem::path& path, const SearchState& search_state);
/// Reads the file. Throws, naming it, if it is damaged or from a later release.
SearchState read_search_state(const std::filesystem::path& path);

}  // namespace rlrun::rl
