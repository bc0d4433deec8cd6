// `Config` and its parts hold all settings of a run. docs/configuration.md gives their TOML keys.
#pragma once

#include <rlrun/resources.hpp>

#include <algorithm>
#include <array>
#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace rlrun::rl {

/// The floating-point type that a model computes in.
enum class Precision {
  automatic,  ///< Selects bf16 on a GPU that supports it, and fp32 otherwise.
  fp32,
  bf16
};

/// Returns whether a model computes in bf16. `on_gpu` means that it runs on a GPU that supports it.
inline bool computes_in_bf16(Precision precision, bool on_gpu) {
  return precision == Precision::automatic ? on_gpu : precision == Precision::bf16;
}

/// The model name that selects the toy model: a tiny Llama that is trained from scratch at the
/// start of a run, instead of being loaded.
inline constexpr const char* kToyModel = "tiny-llama";

/// The settings of any model: its name, its precision and its chat-template options.
struct ModelConfig {
  /// The model to use: `kToyModel`, a local folder's path or a Hugging Face model id.
  std::string name = kToyModel;
  Precision precision = Precision::automatic;
  /// Keyword arguments for the chat template, as a JSON object, or empty.
  std::string chat_template_kwargs{};
  std::string date{};  ///< The date that the chat template uses as today's.
};

/// The settings of the toy model's supervised training, which runs before RL in place of
/// pretraining.
struct WarmUpConfig {
  std::int64_t steps = 300;
  std::int64_t batch_size = 64;
  double lr = 1.5e-3;
  /// The fraction of the toy model's supervised examples that have a deliberately wrong answer,
  /// which copies the input digits. The task is to reverse them.
  double echo_share = 0.7;
};

/// The settings that only the toy model (a tiny Llama trained from scratch) has: its size, under
/// `[model]`, and its initial supervised training, under `[warm_up]`.
struct ToyConfig {
  std::int64_t layers = 2;
  std::int64_t hidden_size = 64;
  std::int64_t heads = 4;
  std::int64_t kv_heads = 2;
  std::int64_t intermediate_size = 128;
  double rope_theta = 100;
  WarmUpConfig warm_up{};
};

/// Which tokens sampling may choose. Min-p and top-k come first, and top-p applies to what they
/// keep.
struct Truncation {
  double top_p = 1;
  std::int64_t top_k = 0;  ///< 0 means no limit.
  double min_p = 0;

  [[nodiscard]] bool cuts() const { return top_p < 1 || top_k > 0 || min_p > 0; }
};

/// The weights of a penalty on each measure of an episode's length.
struct LengthPenalty {
  double output_tokens = 0;
  double input_tokens = 0;
  double turns = 0;
};

/// The settings under `[orchestrator]`: the environment, the batch and the sampling parameters.
struct SamplingConfig {
  std::string env = "reverse-digits";
  std::int64_t batch_size = 128;  ///< The number of episodes in a step.
  std::int64_t rollouts_per_example = 8;
  std::int64_t max_tokens = 5;
  double temperature = 1;
  /// Whether to shuffle the rewards across the batch, as a control experiment in which nothing
  /// should be learnt.
  bool shuffle_rewards = false;
  /// Whether to drop and replace a prompt whose episodes all get the same reward.
  bool drop_uniform_groups = false;
  /// The length in tokens of DAPO's overlong buffer. The length penalty starts this many tokens
  /// before `max_tokens`, and grows linearly from there.
  std::int64_t overlong_buffer = 0;
  double overlong_penalty = 1;
  double top_p = 1;
  std::vector<std::string> stop_tokens{};  ///< Stop tokens in addition to the model's EOS tokens.
  std::int64_t top_k = 0;
  double min_p = 0;
  LengthPenalty length_penalty{};
  /// The number of prompts that are sampled at once, as a multiple of a step's. The step takes
  /// those that finish first, and the others go on for the next step.
  double oversampling_factor = 1;

  [[nodiscard]] Truncation truncation() const { return {top_p, top_k, min_p}; }
};

/// The dataset and reward settings. They come from the RL environment's `args` table, or from
/// `[data]` for commands that use no environment.
struct TaskConfig {
  /// The dataset to read: a path to a file or folder, or a Hugging Face dataset id.
  std::string dataset_name{};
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
  /// The command that starts the verifier, an HTTP server that scores episodes. With a command, the
  /// `url` setting gives only the path to request on that server, not a full URL.
  std::vector<std::string> command{};
  std::string name{};  ///< The name under which its figures and samples appear.
  double ratio = 1;    ///< Its share of the training prompts, relative to the other environments'.
  /// The Python reward functions, each as "FILE.py:NAME" or "MODULE:NAME", and their weights.
  std::vector<std::string> rewards{};
  std::vector<double> reward_weights{};
  std::string environment{};  ///< The Python function that plays an episode, or empty.
  /// The settings that go to `verifiers` or to reasoning-gym, as a JSON object.
  std::string options{};
  std::int64_t size = 10'000;    ///< The number of tasks that are taken from an endless generator.
  std::int64_t max_turns = 100;  ///< The most turns of the policy in a Python episode.
  std::int64_t retries = 2;      ///< How often a Python function that raises is run again.
  bool is_tried_first = true;    ///< Whether its functions are tried on one row before the run.
};

/// One source of prompts, with its reward and its sampling: an environment or an evaluation set.
struct SourceConfig {
  TaskConfig task{};
  SamplingConfig sampling{};
  /// For an evaluation set, the number of steps between evaluations. It is 0 for an environment.
  std::int64_t interval = 0;
  /// For the evaluation set that is an environment's held-out prompts, that environment's index.
  std::optional<std::size_t> held_out_of{};
  std::int64_t most_examples = -1;  ///< The most prompts that are evaluated, or -1 for all.

  [[nodiscard]] bool is_played_in_python() const {
    return !task.environment.empty() || sampling.env == "verifiers";
  }
};

/// The inference engine that generates rollouts.
enum class Backend { built_in, vllm, sglang, llama_server, transformers };

/// The settings under `[inference]`: the inference engine, and how its servers are run.
struct InferenceConfig {
  Backend backend = Backend::built_in;
  std::int64_t tp = 1;
  std::int64_t dp = 1;
  /// If set, this command starts the inference server instead of the default one.
  std::vector<std::string> command{};
  std::vector<std::string> args{};
  double cpus = 0;
  double gpus = 0;
  /// The maximum number of inference server restarts within one hour.
  std::int64_t max_restarts = 5;
  double ready_within = 1800;  ///< The time limit for a server's start, in seconds.
  Labels labels{};
  /// The number of nodes that one vLLM server spans. They share its `gpus` and `cpus` equally.
  std::int64_t nodes = 1;
  std::int64_t max_sequences = 64;  ///< The number of sequences that an engine generates at once.
  /// The budget of a built-in engine's KV cache in GB, or 0 for one that suits its device.
  double cache_gb = 0;
};

/// The part of its GPUs' memory that a server takes. The rest is for CUDA's context and for weight
/// transfers.
inline constexpr double kServersShareOfGpu = 0.85;

/// The settings of `rlrun generate`.
struct GenerateConfig {
  std::int64_t samples = 1;      ///< The number of completions for each prompt.
  std::int64_t batch_size = 16;  ///< The number of prompts in one call to an inference engine.
  std::int64_t shards = 1;
  std::int64_t shard = 0;
};

/// The training objective. docs/algorithms.md has the formulas.
enum class Loss { dapo, grpo, dr_grpo, ppo, gspo, cispo, dppo, supervised };
inline constexpr std::array kLossNames{"dapo", "grpo",  "dr_grpo", "ppo",
                                       "gspo", "cispo", "dppo",    "supervised"};

/// How an episode's advantage follows from the rewards. PPO has its critic instead.
enum class Advantage { group_std, group_mean, rloo, reinforce_pp, reinforce_pp_baseline, max_rl };

/// The learning-rate schedule after warm-up.
enum class Schedule { linear, constant, cosine };

/// The level of the importance-sampling correction between the trainer's and the sampler's
/// probabilities: per token, per sequence, or off.
enum class Correction { token, sequence, none };

/// The settings of PPO's critic and of GAE.
struct CriticConfig {
  double gamma = 1;
  double lambda = 0.95;
  double clip = 0.2;
  double weight = 0.1;  ///< The weight of the value loss relative to the policy loss.
};

/// The back end that trains the model.
enum class TrainerKind {
  automatic,  ///< Selects the built-in one if it can take the run. `Run` replaces this value.
  built_in,
  fsdp2
};

/// The settings of LoRA.
struct LoraConfig {
  std::int64_t rank = 0;  ///< The adapters' rank; 0 trains all weights instead.
  double alpha = 32;
  /// The names of the modules to adapt. If it is empty, all linear modules of the layers are.
  std::vector<std::string> target_modules{};
};

/// The highest rank of a LoRA adapter that vLLM loads.
inline constexpr std::int64_t kMaxVllmAdapterRank = 512;

/// The settings under `[trainer.model]`, which only the FSDP2 back end has.
struct FsdpConfig {
  std::string attention = "auto";  ///< transformers' `attn_implementation`.
  /// Activation checkpointing applies to one in this many layers, or to none if it is 0.
  std::int64_t checkpoint_every = 1;
  bool offload_activations = false;
  bool offload_optimizer = false;
  /// Whether the weights, the gradients and the optimizer all stay on the host.
  bool offload_weights = false;
  bool compile = false;
  std::int64_t replicas = 1;         ///< The number of whole models that the ranks hold together.
  std::int64_t logits_chunk = 2048;  ///< The number of tokens whose logits exist at once.
  LoraConfig lora{};
};

/// The settings of the optimizer, the loss and micro-batching.
struct TrainerConfig {
  double lr = 3e-4;
  std::int64_t lr_warmup_steps = 10;
  double beta1 = 0.9;
  double beta2 = 0.99;
  double max_norm = 1;
  double clip = 0.2;
  double kl = 0.02;  ///< The coefficient of the KL penalty.
  Loss loss = Loss::dapo;
  double clip_high = 0.2;
  Correction correction = Correction::token;
  double correction_cap = 2;  ///< The upper limit on the importance-sampling weight.
  std::int64_t epochs = 1;    ///< The number of passes over each batch.
  /// The maximum number of episodes in a trainer rank's micro-batch.
  std::int64_t micro_batch_size = 128;
  double weight_decay = 0;
  CriticConfig critic{};
  /// The maximum number of tokens in a micro-batch, counted as if every episode were padded to the
  /// length of the longest.
  std::int64_t micro_batch_tokens = 8192;
  Schedule schedule = Schedule::linear;
  TrainerKind backend = TrainerKind::automatic;
  FsdpConfig fsdp{};
  Advantage advantage = Advantage::group_std;
  /// Python functions of the user's own that take the place of `advantage` and of the loss's terms.
  std::string advantage_function{};
  std::string loss_function{};
  double entropy = 0;           ///< The coefficient of the entropy bonus.
  double sampler_kl = 1e-3;     ///< DPPO's coefficient of the squared log-ratio to the engine.
  double correction_floor = 0;  ///< The lower limit on the importance-sampling weight.
  /// Whether an importance-sampling weight outside its limits becomes 0, rather than the limit.
  bool masks_correction = false;
  std::int64_t mini_batches = 1;  ///< The number of parts of a batch, each with its own update.

  [[nodiscard]] std::int64_t updates_per_batch() const { return epochs * mini_batches; }
  [[nodiscard]] bool needs_reference() const { return kl > 0; }
  /// FSDP2 trainers compute the reference model's log-probabilities themselves, if a batch has
  /// none.
  [[nodiscard]] bool needs_reference_actors() const {
    return needs_reference() && backend != TrainerKind::fsdp2;
  }
};

/// The settings under `[roles.NAME]`: the number, resources and limits of one role's actors.
struct RoleConfig {
  std::int64_t replicas = 1;
  double cpus = 0;
  double gpus = 0;
  /// The maximum number of restarts within one hour, for all of the role's actors together.
  std::int64_t max_restarts = 10;
  double deadline = 1800;  ///< The time limit for one actor call, in seconds.
  std::int64_t concurrency = 1;
  Labels labels{};  ///< The labels that a node must have to run this role.
  /// Whether `concurrency` is a default that is meant only for rlrun's own classes, since a class
  /// of the user's may not expect concurrent calls.
  bool is_concurrency_implied = false;
};

struct Roles {
  RoleConfig trainer{};
  RoleConfig rollout{.replicas = 2};
  RoleConfig reward{};
  RoleConfig reference{};
};

/// The settings under `[ckpt]`: how often to checkpoint, and how many checkpoints to keep.
struct CheckpointConfig {
  std::int64_t interval = 10;
  std::int64_t keep = 3;
  bool allow_changes = false;  ///< Whether a run may resume with changed hyperparameters.
};

/// The transport that takes weights from the trainers to the inference engines.
enum class Carrier { store, filesystem, nccl };

/// The settings under `[weight_broadcast]`.
struct BroadcastConfig {
  Carrier type = Carrier::store;
  /// The timeout of a GPU-to-GPU transfer, in seconds. After it, an engine reads the weights from
  /// the object store or from files.
  double timeout = 30;
  /// Whether engines get the whole model with LoRA merged into it, even if they can take adapters.
  bool merge_lora = false;
};

/// All of a training run's settings. Things that are created or loaded from these settings are kept
/// separately, in `RunAssets`.
struct Config {
  std::filesystem::path output_dir = "outputs";
  std::int64_t seed = 0;
  std::int64_t max_steps = 80;
  std::int64_t eval_interval = 10;
  ModelConfig model{};
  ToyConfig toy{};
  SamplingConfig sampling{};
  TrainerConfig trainer{};
  Roles roles{};
  /// The maximum staleness of a rollout's weights, in training steps.
  std::int64_t max_staleness = 0;
  CheckpointConfig ckpt{};
  BroadcastConfig weight_broadcast{};
  /// The maximum number of tokens in an episode; 0 means the model's context length.
  std::int64_t seq_len = 0;
  TaskConfig task{};
  InferenceConfig inference{};
  GenerateConfig generate{};
  double gpu_memory = 80;  ///< The memory of one GPU in GB, which the run is planned for.
  /// `roles.trainer.min_replicas`: the fewest trainers with which a run goes on after it has lost a
  /// node. With 0, it waits for all.
  std::int64_t min_trainers = 0;
  /// The environments after the first, which is `task` and `sampling`, and then the evaluation
  /// sets.
  std::vector<SourceConfig> more_sources{};
  double samples_gb = 2;  ///< The size above which the batch log's older steps are thinned.
  /// The settings of each tracker, such as "wandb", as a JSON object.
  std::map<std::string, std::string> trackers{};

  [[nodiscard]] std::size_t source_count() const { return 1 + more_sources.size(); }
  [[nodiscard]] SourceConfig source(std::size_t index) const {
    return index == 0 ? SourceConfig{task, sampling} : more_sources.at(index - 1);
  }
  [[nodiscard]] bool plays_in_python() const {
    return source(0).is_played_in_python() ||
           std::ranges::any_of(more_sources, &SourceConfig::is_played_in_python);
  }
  /// Returns whether the run needs inference engines, as SFT does only for evaluation sets.
  [[nodiscard]] bool generates() const {
    return trainer.loss != Loss::supervised || !more_sources.empty();
  }
  /// Returns how many later steps a loop should sample while one trains. With oversampling it is
  /// one less than `max_staleness`, so that an episode may end a step later than it was meant to.
  [[nodiscard]] std::int64_t steps_ahead() const {
    return max_staleness - (sampling.oversampling_factor > 1 ? 1 : 0);
  }
  /// Returns whether a weight update is a LoRA adapter alone.
  [[nodiscard]] bool sends_adapters() const {
    return trainer.fsdp.lora.rank > 0 && !weight_broadcast.merge_lora &&
           (inference.backend == Backend::vllm || inference.backend == Backend::transformers);
  }
};

}  // namespace rlrun::rl
