// Manages a run's checkpoints/ folder.
//
// Guarantee R5: a checkpoint is committed only once its manifest exists. The manifest is written
// last and removed first, so a folder without one is a leftover, and a folder with one was once
// complete.
#pragma once

#include <rlrun/rl/assets.hpp>
#include <rlrun/rl/trainer_state.hpp>

#include <functional>

#include "rl/checkpoint/manifest.hpp"

namespace rlrun::rl {

/// A function that returns the checksums of files.
using FileSummer = std::function<std::vector<FileSum>(const std::vector<std::filesystem::path>&)>;

/// A checkpoint that trainers can load. The built-in trainer's is in the object store.
struct Checkpoint {
  Manifest manifest;
  TrainerState state;
};

/// Reads, writes and prunes the checkpoints in one folder.
class Checkpoints {
 public:
  /// `warn` is called for each damaged checkpoint that is skipped.
  Checkpoints(std::filesystem::path folder, std::function<void(const std::string&)> warn)
      : folder_(std::move(folder)), warn_(std::move(warn)) {}

  /// Loads the newest intact checkpoint, or returns nothing if none was ever committed. Throws if
  /// all checkpoints are damaged. The callback `vet` receives the checkpoint's manifest, and may
  /// throw to reject it. If `vet` accepts the checkpoint, any newer checkpoints, which are all
  /// damaged, get the suffix `.damaged` on their folders. The shards of FSDP2 trainers are verified
  /// by `summer`; without one, only their sizes are.
  [[nodiscard]] std::optional<Checkpoint> newest(const std::function<void(const Manifest&)>& vet,
                                                 const FileSummer& summer = {}) const;

  /// Loads the checkpoint of `step`. Throws `Damaged` if it is not intact.
  [[nodiscard]] Checkpoint read(long step, const FileSummer& summer) const;
  /// Returns the newest manifest that can be read. It does not verify the checkpoint's arrays.
  [[nodiscard]] std::optional<Manifest> newest_manifest() const;

  /// Writes a checkpoint's files, and returns `manifest` with their checksums. For FSDP2 trainers
  /// it only makes an empty folder, into which they write.
  [[nodiscard]] Manifest prepare(Manifest manifest, const TrainerState& state,
                                 const ModelInfo& model) const;
  /// Commits a checkpoint by writing its manifest, then deletes all but the newest `keep`
  /// checkpoints. Files that the user added to a checkpoint's folder are never deleted (guarantee
  /// R8).
  void commit(const Manifest& manifest, const ModelInfo& model, std::int64_t keep) const;

  [[nodiscard]] std::filesystem::path path_of(long step) const;

 private:
  /// Returns whether rlrun, and not the user, wrote the checkpoint folder `path`.
  [[nodiscard]] bool is_own(const std::filesystem::path& path) const;
  /// Returns the steps that have a folder, with or without a manifest, newest first.
  [[nodiscard]] std::vector<long> steps() const;
  void set_aside(long step, const std::string& damage) const;

  std::filesystem::path folder_;
  std::function<void(const std::string&)> warn_;
};

}  // namespace rlrun::rl
