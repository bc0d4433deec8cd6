// A search's search.json. docs/experiments.md gives the format.
#pragma once

#include <filesystem>

#include "rl/search/search_state.hpp"

namespace rlrun::rl {

void write_ledger(const std::filesystem::path& path, const Ledger& ledger);
/// Throws, naming the file, if it is damaged or of a later release.
Ledger read_ledger(const std::filesystem::path& path);

}  // namespace rlrun::rl
