#include "rl/history.hpp"

#include <fmt/format.h>

#include "base/stop_notice.hpp"
#include "rl/model/base_model.hpp"
#include "rl/model/llama_files.hpp"
#include "rl/progress.hpp"
#include "rl/resumption.hpp"

namespace rlrun::rl {
namespace {

constexpr const char* kPreviousFinal = "previous_final";

}  // namespace

History::History(const RunFolder& folder, ResolvedConfig& settings, const Feed& feed)
    : folder_(folder),
      settings_(settings),
      feed_(feed),
      prompts_(feed.fingerprint()),
      checkpoints_(folder.path() / "checkpoints",
                   [&folder](const std::string& text) { folder.announce("damage", text); }) {
  unused_ = read_newest();
  std::optional<FileSum> known_base;
  if (unused_) {
    const auto changes = check_resumable(unused_->manifest, settings, prompts_);
    const std::string text =
        fmt::format("from step {}{}{}", *last_step_, changes.empty() ? "" : ", with ",
                    fmt::join(changes, ", "));
    Progress::say("Resuming " + text);
    folder.add_event({"resume", "", "", text});
    known_base = unused_->manifest.base;
  }
  base_ = obtain_base_model(folder.path() / "base", settings.config, known_base);
  if (last_step_ == settings.config.max_steps) return;
  StopNotice::inherited().raise(StopNotice::Flag::tracks_progress);
  // If this run stops early, what follows it must not take a shorter run's model for its result.
  if (exists(folder.path() / "final")) {
    remove_all(folder.path() / kPreviousFinal);
    rename(folder.path() / "final", folder.path() / kPreviousFinal);
  }
}

std::optional<Checkpoint> History::read_newest() {
  std::optional<Checkpoint> found = checkpoints_.newest(
      [&](const Manifest& manifest) { check_resumable(manifest, settings_, prompts_); });
  if (found) {
    last_step_ = found->manifest.step;
  } else if (last_step_ || folder_.last_step() > 0 ||
             std::filesystem::exists(folder_.path() / "final")) {
    throw Error(fmt::format(
        "{} holds a run, but no checkpoint to resume it from. Put checkpoints/ back, or start anew "
        "with another output_dir",
        folder_.path().string()));
  }
  return found;
}

std::optional<Checkpoint> History::go_back() {
  std::optional<Checkpoint> found = unused_ ? std::exchange(unused_, {}) : read_newest();
  folder_.cut_metrics(last_step_.value_or(-1));
  return found;
}

Manifest History::prepare(long step, const std::vector<TrainerState>& parts) const {
  TrainerState whole;
  for (const TrainerState& part : parts) {
    whole.updates = part.updates;
    for (const auto array : {&TrainerState::policy, &TrainerState::critic, &TrainerState::mean,
                             &TrainerState::square}) {
      std::ranges::copy(part.*array, std::back_inserter(whole.*array));
    }
  }
  return checkpoints_.prepare({.step = step,
                               .data = feed_.position(),
                               .prompts = prompts_,
                               .base = base_,
                               .settings = settings_.values},
                              whole, settings_.config);
}

void History::commit(const Manifest& manifest) {
  folder_.sync_metrics();
  checkpoints_.commit(manifest, settings_.config.ckpt.keep);
  last_step_ = manifest.step;
  StopNotice::inherited().raise(StopNotice::Flag::progressed);
  folder_.add_event({"checkpoint", "", "", fmt::format("step {}", manifest.step)});
}

void History::write_final() const {
  write_llama(folder_.path() / "final", settings_.config,
              read_array(checkpoints_.path_of(*last_step_) / kModelFile).array);
  remove_all(folder_.path() / kPreviousFinal);
  Progress::say(
      fmt::format("The model is in {}", (settings_.config.output_dir / "final").string()));
}

}  // namespace rlrun::rl
