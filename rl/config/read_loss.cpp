#include "rl/config/read_loss.hpp"

#include "rl/config/read_task.hpp"

namespace rlrun::rl {
namespace {

/// Reads the clipping range. Each loss has the defaults of its paper or its reference code.
void read_clipping(Settings& settings, TrainerConfig& trainer) {
  const bool is_gspo = trainer.loss == Loss::gspo;
  if (is_gspo) trainer.clip = 3e-4;
  settings.read("trainer.loss.clip", trainer.clip, 0, 1);
  trainer.clip_high = trainer.clip;
  if (is_gspo && !settings.has("trainer.loss.clip")) trainer.clip_high = 4e-4;
  if (trainer.loss == Loss::cispo) trainer.clip_high = 4;
  settings.read("trainer.loss.clip_high", trainer.clip_high, 0, 1000);
  if (trainer.loss == Loss::dppo)
    settings.read("trainer.loss.sampler_kl", trainer.sampler_kl, 0, 1000);
}

void read_correction(Settings& settings, TrainerConfig& trainer) {
  settings.read("trainer.loss.correction", trainer.correction, {"token", "sequence", "none"});
  settings.read("trainer.loss.correction_mode", trainer.masks_correction, {"truncate", "mask"});
  settings.read("trainer.loss.correction_cap", trainer.correction_cap, 1, 1e6);
  settings.read("trainer.loss.correction_floor", trainer.correction_floor, 0, 1);
}

void read_advantage(Settings& settings, const SamplingConfig& sampling, TrainerConfig& trainer) {
  if (trainer.loss == Loss::dr_grpo || trainer.loss == Loss::dppo)
    trainer.advantage = Advantage::group_mean;
  settings.read(
      "trainer.loss.advantage", trainer.advantage,
      {"group_std", "group_mean", "rloo", "reinforce++", "reinforce++_baseline", "max_rl"});
  const std::string function = "trainer.loss.advantage_function";
  read_function(settings, function, trainer.advantage_function);
  const bool is_users = !trainer.advantage_function.empty();
  if (trainer.loss == Loss::ppo && (is_users || trainer.advantage != Advantage::group_std)) {
    settings.reject(is_users ? function : "trainer.loss.advantage",
                    "is not for PPO, whose advantages come from its critic");
  }
  const bool needs_group =
      trainer.loss != Loss::ppo && trainer.advantage != Advantage::reinforce_pp && !is_users;
  if (sampling.rollouts_per_example == 1 && (needs_group || sampling.drop_uniform_groups)) {
    settings.reject("orchestrator.rollouts_per_example",
                    "must be at least 2, since an episode is compared with its group");
  }
}

}  // namespace

void read_loss(Settings& settings, const SamplingConfig& sampling, TrainerConfig& trainer) {
  settings.read("trainer.loss.type", trainer.loss,
                std::vector<std::string>(kLossNames.begin(), kLossNames.end() - 1));
  read_function(settings, "trainer.loss.function", trainer.loss_function);
  settings.read("trainer.loss.kl", trainer.kl, 0, 1000);
  settings.read("trainer.loss.entropy", trainer.entropy, 0, 1000);
  read_clipping(settings, trainer);
  read_correction(settings, trainer);
  read_advantage(settings, sampling, trainer);
  settings.read("trainer.epochs", trainer.epochs, 1, 1000);
  settings.read("trainer.mini_batches", trainer.mini_batches, 1,
                std::max<std::int64_t>(sampling.batch_size / sampling.rollouts_per_example, 1));
  settings.read("trainer.critic.gamma", trainer.critic.gamma, 0, 1);
  settings.read("trainer.critic.lambda", trainer.critic.lambda, 0, 1);
  settings.read("trainer.critic.clip", trainer.critic.clip, 0, 1e6);
  settings.read("trainer.critic.weight", trainer.critic.weight, 0, 1000);
}

}  // namespace rlrun::rl
