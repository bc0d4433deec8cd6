#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace rlrun::rl {

/// Deletes all but the first `keep` committed checkpoints in `folders`, which are sorted newest
/// first, and every uncommitted one. In each it removes only the files in `names` (guarantee R8).
void delete_old_checkpoints(const std::vector<std::filesystem::path>& folders, std::int64_t keep,
                            const std::vector<std::string>& names);

}  // namespace rlrun::rl
