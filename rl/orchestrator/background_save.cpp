#include "rl/orchestrator/background_save.hpp"

namespace rlrun::rl {

void BackgroundSave::start(Manifest manifest, const std::filesystem::path& folder,
                           const Group<Trainer>& trainers) {
  if (manifest.step > 0) get(trainers.call_all<&Trainer::start_saving>(folder));
  pending_ = std::move(manifest);
}

std::optional<Manifest> BackgroundSave::finish(const Group<Trainer>& trainers, bool waits) {
  if (!pending_ || pending_->step == 0) return std::exchange(pending_, {});
  Manifest manifest = *pending_;
  for (const auto& part : get(trainers.call_all<&Trainer::finish_saving>(waits))) {
    if (!part) return std::nullopt;
    manifest.updates = part->updates;
    for (const auto& [name, sum] : part->files)
      manifest.files[std::filesystem::path(kShardsFolder) / name] = sum;
  }
  pending_.reset();
  return manifest;
}

std::vector<FileSum> checksums_by(const Group<Trainer>& trainers,
                                  const std::vector<std::filesystem::path>& files) {
  std::vector<Ref<FileSum>> sums;
  sums.reserve(files.size());
  for (const std::filesystem::path& file : files)
    sums.push_back(trainers[sums.size() % trainers.size()].call<&Trainer::checksum>(file));
  return get(sums);
}

}  // namespace rlrun::rl
