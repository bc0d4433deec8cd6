#include "rl/checkpoint/checkpoint_manager.hpp"

#include <fmt/format.h>

#include "base/hash.hpp"
#include "base/os/files.hpp"
#include "base/process/stop_notice.hpp"
#include "rl/backends/torch_library.hpp"
#include "rl/checkpoint/resumption.hpp"
#include "rl/common/progress.hpp"
#include "rl/model/llama_files.hpp"
#include "rl/model/model_folder.hpp"

namespace rlrun::rl {
namespace {

constexpr const char* kPreviousFinal = "previous_final";

bool has_model(const std::filesystem::path& folder) {
  return exists(folder / kModelFile) || exists(folder / kIndexFile);
}

std::vector<std::filesystem::file_time_type> write_times_of(const ModelInfo& model) {
  std::vector<std::filesystem::file_time_type> times;
  if (!model.is_hosted()) return times;
  for (const std::string& name : weight_files_in(model.folder))
    times.push_back(last_write_time(model.folder / name));
  return times;
}

}  // namespace

CheckpointManager::CheckpointManager(const RunFolder& folder, const ResolvedConfig& settings,
                                     const PromptSets& prompts)
    : folder_(folder),
      settings_(settings),
      prompts_(prompts),
      inputs_(inputs_of_run(settings.config, prompts, true)),
      checkpoints_(folder.path() / "checkpoints",
                   [&folder](const std::string& text) { folder.announce("damage", text); }) {
  unused_ = read_newest();
  obtain_base();
  if (unused_) {
    const Manifest& manifest = unused_->manifest;
    const auto changes = check_resumable(manifest, settings, prompts, inputs_);
    const std::string text =
        fmt::format("from step {}{}{}", manifest.step, changes.empty() ? "" : ", with ",
                    fmt::join(changes, ", "));
    Progress::say("Resuming " + text);
    folder.add_event({"resume", "", "", text});
    // Keep the checkpoint's checksums for inputs that are currently missing, such as a model
    // folder. If such an input reappears, a later resume can still detect that it has changed.
    inputs_.insert(manifest.inputs.begin(), manifest.inputs.end());
    if (manifest.step == settings.config.max_steps) return;
    set_final_aside(manifest);
  }
  StopNotice::inherited().raise(StopNotice::Flag::tracks_progress);
}

void CheckpointManager::obtain_base() {
  const std::filesystem::path base = folder_.path() / "base";
  const auto check_files = [&] {
    const Inputs files = companions_in(base, "base/");
    if (unused_)
      check_resumable(unused_->manifest, settings_, {.fingerprint = unused_->manifest.prompts},
                      files);
    return files;
  };
  if (has_model(base)) check_files();
  // Without a checkpoint, any config and tokenizer files in base/ are left from an earlier start,
  // and may belong to a different model.
  if (!unused_) remove_files(base, kCompanions);
  const auto model = BaseModelSettings::of(settings_.config);
  const auto known = unused_ ? std::optional(unused_->manifest.base) : std::nullopt;
  base_ = settings_.config.trainer.backend == TrainerKind::fsdp2
              ? link_base_model(base, model, known)
              : obtain_base_model(base, model, torch_backends(), known);
  base_times_ = write_times_of(base_.model.info);
  inputs_.merge(check_files());
}

/// Moves final/ aside when a finished run is resumed with a higher `max_steps`. Otherwise, if the
/// extended run stopped early, later jobs would mistake the old model for its result.
void CheckpointManager::set_final_aside(const Manifest& resumed) const {
  const std::filesystem::path final = final_folder();
  if (!exists(final / (resumed.is_sharded ? kIndexFile : kModelFile))) return;
  std::filesystem::path aside = folder_.path() / kPreviousFinal;
  if (resumed.is_sharded) {
    // No checksum can show that this model is still the one of the checkpoint, so it is kept.
    while (exists(aside)) aside += "+";
    folder_.announce("resume", "the earlier final/ is now " + aside.filename().string());
    return rename(final, aside);
  }
  // The old final model normally moves to previous_final/, which is deleted later. If its checksum
  // does not match this run's checkpoint, move it to a folder that is kept instead (guarantee R8).
  if (sha256_of_file(final / kModelFile) != resumed.files.at(kModelFile).sha256) {
    while (exists(aside += "+")) continue;
    folder_.announce("resume", fmt::format("final/ is not from the last checkpoint; it is now {}",
                                           aside.filename().string()));
  }
  make_folders(aside);
  for (const std::string& name : files_of_llama(base().info)) {
    if (exists(final / name)) rename(final / name, aside / name);
  }
  remove_files(final, {});
}

std::optional<Checkpoint> CheckpointManager::read_newest(const FileSummer& summer) {
  std::optional<Checkpoint> found = checkpoints_.newest(
      [&](const Manifest& manifest) { check_resumable(manifest, settings_, prompts_, inputs_); },
      summer);
  if (found) {
    last_step_ = found->manifest.step;
  } else if (last_step_ || folder_.last_step() > 0 || has_model(final_folder())) {
    throw Error(fmt::format(
        "{} holds a run, but no checkpoint to resume it from. Put checkpoints/ back, or start anew "
        "with another output_dir",
        folder_.path().string()));
  }
  return found;
}

std::optional<Checkpoint> CheckpointManager::go_back(const FileSummer& summer) {
  if (write_times_of(base().info) != base_times_) {
    throw Error(
        fmt::format("the weights in {} were written to during the run. If they are the same, "
                    "the same command resumes it",
                    base().info.folder.string()));
  }
  std::optional<Checkpoint> found = std::exchange(unused_, {});
  if (!found || found->manifest.is_sharded) found = read_newest(summer);
  folder_.cut_metrics(last_step_.value_or(-1));
  return found;
}

Manifest CheckpointManager::prepare(long step, DataPosition position,
                                    const std::vector<TrainerState>& parts) const {
  TrainerState whole;
  for (const TrainerState& part : parts) {
    whole.updates = part.updates;
    for (const auto array : {&TrainerState::policy, &TrainerState::critic, &TrainerState::mean,
                             &TrainerState::square}) {
      std::ranges::copy(part.*array, std::back_inserter(whole.*array));
    }
  }
  return checkpoints_.prepare({.step = step,
                               .data = std::move(position),
                               .prompts = prompts_.fingerprint,
                               .base = base_.sum,
                               .settings = settings_.values,
                               .inputs = inputs_,
                               .is_sharded = base().info.is_hosted()},
                              whole, base().info);
}

void CheckpointManager::commit(const Manifest& manifest) {
  folder_.sync_metrics();
  checkpoints_.commit(manifest, base().info, settings_.config.ckpt.keep);
  last_step_ = manifest.step;
  StopNotice::inherited().raise(StopNotice::Flag::progressed);
  folder_.add_event({"checkpoint", "", "", fmt::format("step {}", manifest.step)});
  folder_.batches().thin(manifest.step, settings_.config.samples_gb * 1e9);
}

std::filesystem::path CheckpointManager::shards_of(long step) const {
  return absolute(checkpoints_.path_of(step) / kShardsFolder);
}

bool CheckpointManager::awaits_final() const {
  return base().info.is_hosted() && !exists(final_folder() / kIndexFile);
}

void CheckpointManager::write_final() const {
  if (!base().info.is_hosted()) {
    write_llama(final_folder(), base().info,
                read_array(checkpoints_.path_of(*last_step_) / kModelFile).array);
    remove_files(folder_.path() / kPreviousFinal, files_of_llama(base().info));
  }
  Progress::say(
      fmt::format("The model is in {}", (settings_.config.output_dir / "final").string()));
}

}  // namespace rlrun::rl
