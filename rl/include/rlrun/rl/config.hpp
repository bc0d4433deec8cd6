// A run's settings. docs/training.md gives the key of each.
#pragma once

#include <rlrun/rl/weights.hpp>

#include <cstdint>
#include <filesystem>
#include <string>

namespace rlrun::rl {

enum class Precision {
  automatic,  ///< bf16 on a GPU, and fp32 on a CPU.
  fp32,
  bf16
};

struct ModelConfig {
  std::string name = "tiny-llama";
  std::int64_t layers = 2;
  std::int64_t hidden_size = 64;
  std::int64_t heads = 4;
  std::int64_t kv_heads = 2;
  std::int64_t intermediate_size = 128;
  double rope_theta = 100;
  double norm_eps = 1e-5;
  Precision precision = Precision::automatic;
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
  bool shuffle_rewards = false;      ///< A control, under which nothing should be learnt.
  bool drop_uniform_groups = false;  ///< Replace those whose rewards are all equal.
  std::int64_t overlong_buffer = 0;  ///< The last tokens before `max_tokens`, which are penalised.
  double overlong_penalty = 1;
};

/// docs/algorithms.md has the formulas.
enum class Loss { dapo, grpo, dr_grpo, ppo };

/// Over what the trainer's probability is compared with the sampler's.
enum class Correction { token, sequence, none };

struct CriticConfig {
  double gamma = 1;
  double lambda = 0.95;
  double clip = 0.2;
  double weight = 0.1;  ///< Of its loss, beside the policy's.
};

struct TrainerConfig {
  double lr = 3e-4;
  std::int64_t lr_warmup_steps = 10;
  double beta1 = 0.9;
  double beta2 = 0.99;
  double max_norm = 1;
  double clip = 0.2;
  double kl = 0.02;
  Loss loss = Loss::dapo;
  double clip_high = 0.2;
  Correction correction = Correction::token;
  double correction_cap = 2;
  std::int64_t epochs = 1;              ///< Updates a batch.
  std::int64_t micro_batch_size = 128;  ///< Episodes that a rank has in memory at once.
  double weight_decay = 0;
  CriticConfig critic{};
};

struct RoleConfig {
  std::int64_t replicas = 1;
  double cpus = 0;
  double gpus = 0;
  std::int64_t max_restarts = 10;  ///< Within an hour.
  double deadline = 1800;          ///< Seconds for a call; for a trainer, to wait for the others.
  std::int64_t concurrency = 1;
};

struct Roles {
  RoleConfig trainer{};
  RoleConfig rollout{.replicas = 2};
  RoleConfig reward{};
  RoleConfig reference{};
};

struct CheckpointConfig {
  std::int64_t interval = 10;
  std::int64_t keep = 3;
  bool allow_changes = false;  ///< Resume with other hyperparameters.
};

enum class Carrier { store, filesystem, nccl };

struct BroadcastConfig {
  Carrier type = Carrier::store;
  double timeout = 30;  ///< Seconds, after which engines on GPUs fall back to the store.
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
  std::int64_t max_staleness = 0;
  CheckpointConfig ckpt{};
  BroadcastConfig weight_broadcast{};

  // Not settings: `Run` fills these in, and the roles get them with the rest.
  Buckets base{};  ///< The model that training starts from, in fp32.
  Channel<detail::Order> orders{};
};

}  // namespace rlrun::rl
