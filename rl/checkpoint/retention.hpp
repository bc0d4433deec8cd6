#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace rlrun::rl {

/// Deletes every uncommitted checkpoint in `folders`, and all committed ones but the newest `keep`.
/// `folders` must be sorted newest first. Only the files in `names` are removed from a folder, so
/// the user's own files stay (guarantee R8).
void delete_old_checkpoints(const std::vector<std::filesystem::path>& folders, std::int64_t keep,
                            const std::vector<std::string>& names);

}  // namespace rlrun::rl
