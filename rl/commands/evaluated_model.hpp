#pragma once

#include <rlrun/rl/assets.hpp>
#include <rlrun/session.hpp>

#include "rl/checkpoint/manifest.hpp"
#include "rl/config/read_config.hpp"

namespace rlrun::rl {

/// Deletes these folders, which hold copies of a model, when it is destroyed.
struct ScratchFolders {
  ~ScratchFolders();

  std::vector<std::filesystem::path> paths;
};

/// The model of `rlrun eval`: a folder, an id on the hub, a run's folder, or a checkpoint.
class EvaluatedModel {
 public:
  /// Makes `config` name the model, unless `name` is empty. Throws if there is no such model.
  EvaluatedModel(const std::string& name, const ResolvedConfig& settings, Config& config);

  /// Loads the model for the engines, and may change which kind those are. Files go to base/ in
  /// `folder`. For a checkpoint of FSDP2, `roles.trainer` first writes it there as a whole model.
  [[nodiscard]] std::pair<RunAssets, Weights> load(const Session& session, Config& config,
                                                   const std::filesystem::path& folder) const;

 private:
  void export_checkpoint(const Session& session, Config config, const ModelInfo& model,
                         const std::filesystem::path& folder) const;

  std::filesystem::path checkpoint_;
  std::optional<Manifest> sharded_;
};

}  // namespace rlrun::rl
