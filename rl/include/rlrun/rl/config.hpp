// A run's settings. docs/configuration.md gives the key of each.
#pragma once

#include <rlrun/resources.hpp>
#include <rlrun/rl/weights.hpp>

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace rlrun::rl {

enum class Precision {
  automatic,  ///< bf16 on a GPU that has it, and else fp32.
  fp32,
  bf16
};

/// Slow rotations are slowed by `factor`. With an `original_context` that is Llama 3's rule, and
/// else all are.
struct RopeScaling {
  double factor = 1;
  double original_context = 0;
  double low_frequency_factor = 0;
  double high_frequency_factor = 0;
};

/// For a Hugging Face model, `Run` takes all that is no setting from its files.
struct ModelConfig {
  std::string name = "tiny-llama";  ///< Or a folder, or a Hugging Face id.
  std::int64_t layers = 2;
  std::int64_t hidden_size = 64;
  std::int64_t heads = 4;
  std::int64_t kv_heads = 2;
  std::int64_t intermediate_size = 128;
  double rope_theta = 100;
  double norm_eps = 1e-5;
  Precision precision = Precision::automatic;
  std::string type = "llama";
  std::int64_t vocabulary_size = 13;
  std::int64_t own_head_size = 0;  ///< If it is not the hidden size over the heads.
  bool tied_embeddings = false;
  bool qkv_bias = false;
  bool output_bias = false;
  bool qk_norm = false;
  RopeScaling rope_scaling{};
  std::int64_t context = 8192;
  std::vector<std::int32_t> end_tokens = std::vector<std::int32_t>(1, 12);  ///< Each ends a turn.
  std::string chat_template_kwargs{};  ///< A JSON object, or empty.
  std::string date{};                  ///< What the chat template takes for today.
  bool opens_thought = false;          ///< The template's prompt ends in such as `<think>`.

  [[nodiscard]] bool is_built_in() const { return name == "tiny-llama"; }
  [[nodiscard]] bool computes_in_bf16(bool on_gpu) const {
    return precision == Precision::automatic ? on_gpu : precision == Precision::bf16;
  }
  [[nodiscard]] std::int64_t head_size() const {
    return own_head_size > 0 ? own_head_size : hidden_size / heads;
  }
};

/// What goes with a Hugging Face model's weights, by file name: its config and its tokenizer.
using ModelFiles = std::map<std::string, std::string>;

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
  double top_p = 1;
  std::vector<std::string> stop_tokens{};  ///< Beside the model's own.
};

/// The environment's `args`; or `[data]`, where there is no environment.
struct TaskConfig {
  std::string dataset_name{};  ///< A file, a folder or a Hugging Face id.
  std::string dataset_subset{};
  std::string dataset_split = "train";
  std::string eval_dataset_name{};
  std::string eval_split{};
  std::int64_t held_out = 0;
  std::string question_key{};
  std::string answer_key{};
  std::string system_prompt{};
  std::string pattern{};
  std::string reward_model{};
  std::string url{};
  std::vector<std::string> command{};  ///< Starts the server of `url`, which is then only a path.
};

enum class Backend { built_in, vllm, sglang, llama_server };

struct InferenceConfig {
  Backend backend = Backend::built_in;
  std::int64_t tp = 1;
  std::int64_t dp = 1;
  std::vector<std::string> command{};  ///< In place of the server's usual one.
  std::vector<std::string> args{};
  double cpus = 0;
  double gpus = 0;
  std::int64_t max_restarts = 5;  ///< Within an hour.
  double ready_within = 1800;     ///< Seconds.
  Labels labels{};
};

/// For `rlrun generate`.
struct GenerateConfig {
  std::int64_t samples = 1;      ///< Of each row.
  std::int64_t batch_size = 16;  ///< Rows a call.
  std::int64_t shards = 1;
  std::int64_t shard = 0;
};

/// docs/algorithms.md has the formulas.
enum class Loss { dapo, grpo, dr_grpo, ppo, supervised };

/// The learning-rate schedule after warm-up.
enum class Schedule { linear, constant, cosine };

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
  std::int64_t micro_batch_tokens = 8192;  ///< A second limit on those episodes.
  Schedule schedule = Schedule::linear;
};

struct RoleConfig {
  std::int64_t replicas = 1;
  double cpus = 0;
  double gpus = 0;
  std::int64_t max_restarts = 10;  ///< Within an hour.
  double deadline = 1800;          ///< Seconds for a call.
  std::int64_t concurrency = 1;
  Labels labels{};  ///< Of the nodes that it may run on.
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
  std::int64_t seq_len = 0;  ///< Tokens an episode; 0 is the model's context.
  TaskConfig task{};
  InferenceConfig inference{};
  GenerateConfig generate{};

  // Not settings: `Run` fills these in, and the roles get them with the rest.
  Buckets base{};  ///< The model that training starts from, in fp32.
  Channel<detail::Order> orders{};
  ModelFiles model_files{};
  struct RewardModel {
    ModelConfig model{};
    ModelFiles files{};
    Buckets weights{};
  } reward_model{};
  std::string name_prefix{};  ///< Of all actors, so that a search's trials can share a cluster.

  [[nodiscard]] std::int64_t max_length() const { return seq_len > 0 ? seq_len : model.context; }
};

}  // namespace rlrun::rl
