// A run's settings. docs/training.md gives the key of each.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

namespace rlrun::rl {

struct ModelConfig {
  std::string name = "tiny-llama";
  std::int64_t layers = 2;
  std::int64_t hidden_size = 64;
  std::int64_t heads = 4;
  std::int64_t kv_heads = 2;
  std::int64_t intermediate_size = 128;
  double rope_theta = 100;
  double norm_eps = 1e-5;
};

/// The supervised steps that make the base model.
struct WarmUpConfig {
  std::int64_t steps = 300;
  std::int64_t batch_size = 64;
  double lr = 1.5e-3;
  double echo_share = 0.7;  ///< Of the targets, those that only repeat the input.
};

struct SamplingConfig {
  std::string env = "reverse-digits";
  std::int64_t batch_size = 128;  ///< Episodes a step.
  std::int64_t rollouts_per_example = 8;
  std::int64_t max_tokens = 5;
  double temperature = 1;
  bool shuffle_rewards = false;  ///< A control, under which nothing should be learnt.
};

struct TrainerConfig {
  double lr = 3e-4;
  std::int64_t lr_warmup_steps = 10;
  double beta1 = 0.9;
  double beta2 = 0.99;
  double max_norm = 1;
  double clip = 0.2;
  double kl = 0.02;
};

struct RoleConfig {
  std::int64_t replicas = 1;
  double cpus = 0;
  double gpus = 0;
  std::int64_t max_restarts = 10;  ///< Within an hour.
};

struct Roles {
  RoleConfig trainer{};
  RoleConfig rollout{.replicas = 2};
  RoleConfig reward{};
  RoleConfig reference{};
};

struct Config {
  std::filesystem::path output_dir = "outputs";
  std::int64_t seed = 0;
  std::int64_t max_steps = 80;
  std::int64_t eval_interval = 10;
  ModelConfig model{};
  WarmUpConfig warm_up{};
  SamplingConfig sampling{};
  TrainerConfig trainer{};
  Roles roles{};
};

}  // namespace rlrun::rl
