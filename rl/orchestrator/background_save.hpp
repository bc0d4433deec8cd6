#pragma once

#include <rlrun/group.hpp>
#include <rlrun/rl/trainer.hpp>

#include "rl/checkpoint/manifest.hpp"

namespace rlrun::rl {

/// The checkpoint that FSDP2 trainers are writing while they go on training.
class BackgroundSave {
 public:
  /// Has the trainers copy their state, and begin to write it to `folder`. The checkpoint of step 0
  /// needs no files, since its state is the base model.
  void start(Manifest manifest, const std::filesystem::path& folder,
             const Group<Trainer>& trainers);
  /// Returns the manifest to commit, once all ranks have written their files. If `waits` is false,
  /// it does not wait for them.
  std::optional<Manifest> finish(const Group<Trainer>& trainers, bool waits);
  /// Forgets the checkpoint, which is then never committed.
  void abandon() { pending_.reset(); }

 private:
  std::optional<Manifest> pending_;
};

/// Returns the files' checksums, which the trainers compute side by side.
std::vector<FileSum> checksums_by(const Group<Trainer>& trainers,
                                  const std::vector<std::filesystem::path>& files);

}  // namespace rlrun::rl
