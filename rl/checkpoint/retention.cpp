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
    if (!error) remove_files(folder, names);
  }
}

}  // namespace rlrun::rl
