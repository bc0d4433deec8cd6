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

/// Removes the files in `names` and any FSDP2 trainers' shards from a checkpoint's folder.
void remove_checkpoint_files(const std::filesystem::path& folder,
                             const std::vector<std::string>& names);

}  // namespace rlrun::rl
