#include "rl/checkpoint/retention.hpp"

#include "base/os/files.hpp"
#include "rl/checkpoint/manifest.hpp"

namespace rlrun::rl {

void delete_old_checkpoints(const std::vector<std::filesystem::path>& folders, std::int64_t keep,
                            const std::vector<std::string>& names) {
  for (const std::filesystem::path& folder : folders) {
    if (exists(folder / kManifestFile) && keep-- > 0) continue;
    // Deleting a file can fail temporarily, for example on NFS while the file is open. The deletion
    // is retried after the next checkpoint is saved.
    std::error_code error;
    remove(folder / kManifestFile, error);
    if (!error) remove_checkpoint_files(folder, names);
  }
}

void remove_checkpoint_files(const std::filesystem::path& folder,
                             const std::vector<std::string>& names) {
  remove_files(folder, names);
  remove_files(folder / kShardsFolder, {"__+([0-9])_+([0-9]).distcp", ".metadata?(.tmp)"});
  remove_files(folder, {});
}

}  // namespace rlrun::rl
