#include "rl/history.hpp"

#include <fmt/format.h>

#include "rl/model/base_model.hpp"
#include "rl/model/llama_files.hpp"
#include "rl/progress.hpp"
#include "rl/resumption.hpp"

namespace rlrun::rl {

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

Manifest History::prepare(long step, const Group<Trainer>& trainers) const {
  TrainerState whole;
  for (const TrainerState& part : get(trainers.call_all<&Trainer::save>())) {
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
  folder_.add_event({"checkpoint", "", "", fmt::format("step {}", manifest.step)});
}

void History::write_final() const {
  write_llama(folder_.path() / "final", settings_.config,
              read_array(checkpoints_.path_of(*last_step_) / kModelFile).array);
  Progress::say(
      fmt::format("The model is in {}", (settings_.config.output_dir / "final").string()));
}

}  // namespace rlrun::rl
