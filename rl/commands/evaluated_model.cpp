#include "rl/commands/evaluated_model.hpp"

#include <fmt/format.h>

#include "base/os/files.hpp"
#include "rl/backends/torch_library.hpp"
#include "rl/checkpoint/checkpoints.hpp"
#include "rl/model/llama_files.hpp"
#include "rl/model_source/base_model.hpp"
#include "rl/orchestrator/background_save.hpp"
#include "rl/orchestrator/trainer_group.hpp"
#include "rl/planning/run_plan.hpp"
#include "rl/weight_sync/publisher.hpp"

namespace rlrun::rl {

namespace fs = std::filesystem;

namespace {

/// Throws unless a checkpoint's adapters mean the same under these settings.
void require_same_lora(const std::string& name, const Manifest& manifest,
                       const ResolvedConfig& settings) {
  // At rank 0 there are no adapters, so the other keys mean nothing.
  const bool has_lora = settings.config.trainer.fsdp.lora.rank > 0;
  for (const auto& [key, stored] : manifest.settings) {
    if (!is_at(key, has_lora ? "trainer.model.lora" : "trainer.model.lora.rank")) continue;
    const auto given = settings.values.find(key);
    if (given == settings.values.end() || given->second == stored) continue;
    throw Error(fmt::format("{} has a {} of {}; give `rlrun eval` the config of that run", name,
                            key, stored));
  }
}

}  // namespace

ScratchFolders::~ScratchFolders() {
  std::error_code ignored;
  for (const fs::path& path : paths) remove_all(path, ignored);
}

EvaluatedModel::EvaluatedModel(const std::string& name, const ResolvedConfig& settings,
                               Config& config) {
  fs::path path = name;
  if (!name.empty() && exists(path / "checkpoints")) {
    const Checkpoints all(path / "checkpoints", [](const std::string&) {});
    const auto newest = all.newest_manifest();
    if (!newest) throw Error(name + " has no checkpoint yet");
    path = all.path_of(newest->step);
  }
  if (!exists(path) && path.parent_path().filename() == "checkpoints") {
    std::vector<std::string> kept;
    for (const fs::path& step : files_matching(path.parent_path(), "step_+([0-9])"))
      kept.push_back(step.filename());
    throw Error(fmt::format("there is no {}; its folder has: {}", name, fmt::join(kept, ", ")));
  }
  if (!name.empty()) config.model.name = path;
  if (!name.empty() && exists(path / kManifestFile)) {
    if (Manifest manifest = read_manifest(path / kManifestFile); manifest.is_sharded) {
      checkpoint_ = canonical(path);
      require_same_lora(name, manifest, settings);
      sharded_ = std::move(manifest);
      config.model.name = checkpoint_.parent_path().parent_path() / "base";
    }
  }
  describe_base_model(BaseModelSettings::of(config));
}

void EvaluatedModel::export_checkpoint(const Session& session, Config config,
                                       const ModelInfo& model, const fs::path& folder) const {
  config.trainer.backend = TrainerKind::fsdp2;
  RolePlacement places(RoleDemands::of(config), "", false);
  const Options options = places.options_for("trainer");
  const auto hired = spawn_group<Trainer>(static_cast<int>(config.roles.trainer.replicas), options,
                                          config, RunAssets{.model = model});
  TrainerGroup group(config.roles.trainer, session, places);
  const Group<Trainer> trainers = group.await_start(hired, false).value();
  const Checkpoints all(checkpoint_.parent_path(), [](const std::string&) {});
  group.load(trainers, all.read(sharded_->step, std::bind_front(checksums_by, trainers)).state);
  export_model(trainers, model, folder, /*is_final=*/false);
  for (std::size_t rank = 0; rank < hired.size(); ++rank) hired[rank].kill();
}

std::pair<RunAssets, Weights> EvaluatedModel::load(const Session& session, Config& config,
                                                   const fs::path& folder) const {
  const auto settings = BaseModelSettings::of(config);
  ModelInfo model = describe_base_model(settings);
  // The engines get a whole model, also where the run would send them adapters.
  config.weight_broadcast = {.type = Carrier::filesystem, .merge_lora = true};
  if (sharded_ && config.inference.backend == Backend::built_in) {
    generate_with_transformers(config);
  }
  const bool is_hosted = plan_generation(config, model) || sharded_;
  Weights weights{.lineage = 1, .folder = folder / "base"};
  if (sharded_) {
    model.folder = config.model.name;
    export_checkpoint(session, config, model, weights.folder);
    model.folder = weights.folder;
  } else if (is_hosted) {
    model = link_base_model(weights.folder, settings, {}).model.info;
  } else {
    session.bring_library(torch_library_path());
    const LoadedModel loaded = load_base_model(settings, torch_backends());
    model = loaded.info;
    if (config.inference.backend == Backend::built_in) {
      weights = {.lineage = 1, .buckets = loaded.weights};
    } else {
      write_llama(weights.folder, model, loaded.weights);
    }
  }
  return {{.model = model}, weights};
}

}  // namespace rlrun::rl
