#include "rl/checkpoint/retention.hpp"

#include "base/os/files.hpp"
#include "rl/checkpoint/manifest.hpp"

namespace rlrun::rl {

void delete_old_checkpoints(const std::vector<std::filesystem::path>& folders, std::int64_t keep,
                            const std::vector<std::string>& names) {
  for (const std::filesystem::path& folder : folders) {
    if (exists(folder / kManifestFile) && keep-- > 0) continue;
    // A file may not be removable now, as on NFS while it is open. Its removal is retried when the
    // next checkpoint is committed.
    std::error_code error;
    remove(folder / kManifestFile, error);
    if (!error) remove_files(folder, names);
  }
}

}  // namespace rlrun::rl
