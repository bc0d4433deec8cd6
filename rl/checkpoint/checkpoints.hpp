// A run's checkpoints/ folder.
//
// R5: a manifest is the only commit. It is written last and removed first, so a folder without one
// is a leftover, and one with it was once whole.
#pragma once

#include <rlrun/rl/trainer.hpp>

#include <functional>

#include "rl/checkpoint/manifest.hpp"

namespace rlrun::rl {

struct Checkpoint {
  Manifest manifest;
  TrainerState state;
};

class Checkpoints {
 public:
  /// `warn` hears of each checkpoint that is passed over.
  Checkpoints(std::filesystem::path folder, std::function<void(const std::string&)> warn)
      : folder_(std::move(folder)), warn_(std::move(warn)) {}

  /// The newest that is whole, or nothing if none was ever committed. `vet` may refuse it by
  /// throwing; else the damaged ones after it are renamed. Throws if all are damaged.
  [[nodiscard]] std::optional<Checkpoint> newest(
      const std::function<void(const Manifest&)>& vet) const;

  /// Of the newest that has one which can be read. Its arrays are not looked at.
  [[nodiscard]] std::optional<Manifest> newest_manifest() const;

  /// Writes the files, and returns `manifest` with their sums.
  [[nodiscard]] Manifest prepare(Manifest manifest, const TrainerState& state,
                                 const Config& config) const;
  /// Then removes all but the newest `ckpt.keep`. Files that others have put in them stay (R8).
  void commit(const Manifest& manifest, const Config& config) const;

  [[nodiscard]] std::filesystem::path path_of(long step) const;

 private:
  /// Whether a run has written to that step's folder.
  [[nodiscard]] bool is_own(const std::filesystem::path& path) const;
  /// With or without a manifest; the newest first.
  [[nodiscard]] std::vector<long> steps() const;
  [[nodiscard]] Checkpoint read(long step) const;
  void set_aside(long step, const std::string& damage) const;

  std::filesystem::path folder_;
  std::function<void(const std::string&)> warn_;
};

}  // namespace rlrun::rl
