#include "rl/checkpoint/resumption.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace rlrun::rl {
namespace {

/// Whether a setting may change when a run resumes.
enum class Change {
  /// The setting affects only where and for how long the run executes.
  free,
  /// The setting affects training results, so changing it requires `ckpt.allow_changes`.
  on_request,
  /// A change would invalidate the checkpoint's tensors or its saved dataset position.
  never,
};

Change kind_of(const std::string& key, const std::string& was, const std::string& is) {
  const auto among = [&](std::initializer_list<const char*> prefixes) {
    return std::ranges::any_of(prefixes, [&](const char* each) { return key.starts_with(each); });
  };
  if (key.starts_with("trainer.model.lora.")) return Change::never;
  if (among({"trainer.model.", "trainer.backend", "gpu_memory", "output_dir", "max_steps", "roles.",
             "ckpt.", "weight_broadcast.", "orchestrator.eval.", "eval.", "data.name", "data.eval_",
             "trainer.micro_batch_", "inference.", "wandb.", "mlflow.", "samples_gb"})) {
    return Change::free;
  }
  // A dataset's path may change on resume, since changes to its content are detected separately, by
  // a checksum of the prompts.
  if (key.ends_with("dataset_name") || key.ends_with(".url") || key.ends_with(".command")) {
    return Change::free;
  }
  if (key.ends_with("].name") || key.ends_with(".retries") || key.ends_with(".try_first"))
    return Change::free;
  if (key == "model.precision" || key.ends_with(".reward") || key.ends_with(".reward_weights") ||
      key.ends_with(".environment") || key.ends_with(".args.max_turns"))
    return Change::on_request;
  if (among({"command", "seed", "model.", "warm_up.", "orchestrator.env"})) return Change::never;
  // A run cannot switch to or from PPO, since only PPO's checkpoints have a critic.
  return key == "trainer.loss.type" && (was == "ppo" || is == "ppo") ? Change::never
                                                                     : Change::on_request;
}

}  // namespace

std::vector<std::string> check_resumable(const Manifest& checkpoint, const ResolvedConfig& settings,
                                         const PromptSets& prompts, const Inputs& inputs) {
  std::vector<std::string> all;
  std::map<Change, std::vector<std::string>> by_kind;
  const bool has_lora = settings.config.trainer.fsdp.lora.rank > 0;
  for (const auto& [key, was] : checkpoint.settings) {
    // At rank 0 there are no adapters, so LoRA's other keys mean nothing.
    if (!has_lora && is_at(key, "trainer.model.lora") && !key.ends_with(".rank")) continue;
    const auto is = settings.values.find(key);
    if (is == settings.values.end() || is->second == was) continue;
    // Do not print the values of URLs, commands or arguments: checkpoints from release 0.1 store
    // them unredacted, so they may contain secrets.
    const bool may_have_secret =
        key.ends_with(".url") || key.ends_with(".command") || key.ends_with(".args");
    all.push_back(may_have_secret ? key : fmt::format("{} from {} to {}", key, was, is->second));
    by_kind[kind_of(key, was, is->second)].push_back(all.back());
  }
  if (std::vector<std::string>& refused = by_kind[Change::never]; refused.empty()) {
    if (!prompts.are_known_as(checkpoint.prompts, checkpoint.inputs.empty())) {
      refused.emplace_back("the prompts");
    }
    for (const std::string& name : changed_inputs(checkpoint.inputs, inputs)) {
      all.push_back(name);
      by_kind[may_change_on_request(name) ? Change::on_request : Change::never].push_back(name);
    }
  }

  const auto refuse = [&](const std::string& why, const char* remedy) {
    throw Error(
        fmt::format("cannot resume {} from step {}: {}. {}, or start anew with another "
                    "output_dir",
                    settings.config.output_dir.string(), checkpoint.step, why, remedy));
  };
  const auto changed = [&](Change kind) {
    return fmt::format("you changed {}", fmt::join(by_kind[kind], ", "));
  };
  if (!by_kind[Change::never].empty()) refuse(changed(Change::never), "Change that back");
  if (!by_kind[Change::on_request].empty() && !settings.config.ckpt.allow_changes) {
    refuse(changed(Change::on_request), "Change that back, set ckpt.allow_changes = true");
  }
  if (settings.config.max_steps < checkpoint.step) {
    refuse(fmt::format("max_steps is only {}", settings.config.max_steps), "Raise it");
  }
  return all;
}

}  // namespace rlrun::rl
