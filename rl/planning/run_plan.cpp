#include "rl/planning/run_plan.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "rl/checkpoint/checkpoints.hpp"
#include "rl/model/llama_shape.hpp"
#include "rl/model_source/model_source.hpp"
#include "rl/planning/fit.hpp"

namespace rlrun::rl {
namespace {

/// The largest model that goes to the built-in back end by default. Its driver and each of its
/// ranks hold the whole model.
constexpr double kMaxBuiltInParameters = 3e9;

bool is_large(const std::optional<ModelSize>& size) {
  return size && size->parameters() > kMaxBuiltInParameters;
}

/// Returns why the built-in back end cannot train this run at all, if it cannot.
std::optional<std::string> obstacle_to_built_in(const Config& config, const ModelInfo& model) {
  if (config.trainer.fsdp.lora.rank > 0) return "the built-in back end has no LoRA";
  if (!config.trainer.loss_function.empty()) return "the built-in back end runs no Python loss";
  return why_not_llama(model, Head::policy);
}

/// Returns why this run should have the FSDP2 trainer, or nothing if the built-in one will do.
std::optional<std::string> reason_for_fsdp(const Config& config, const ModelInfo& model) {
  auto obstacle = obstacle_to_built_in(config, model);
  if (config.trainer.backend == TrainerKind::fsdp2) return "trainer.backend asks for it";
  if (obstacle && config.trainer.backend == TrainerKind::built_in)
    throw Error(fmt::format("trainer.backend is 'built-in', but {}", *obstacle));
  if (obstacle) return obstacle;
  if (config.trainer.backend == TrainerKind::built_in ||
      config.inference.backend == Backend::llama_server) {
    return std::nullopt;
  }
  const auto size = size_of(model);
  if (is_large(size) || (size && !built_in_fits(*size, config)))
    return "the model is too large for the built-in back end";
  return std::nullopt;
}

/// FSDP2 trainers broadcast whole models to vLLM, and write files for all else.
void choose_transport(Config& config, std::vector<std::string>& lines) {
  const bool is_vllm = config.inference.backend == Backend::vllm;
  if (is_vllm && config.sends_adapters() && config.trainer.fsdp.lora.rank > kMaxVllmAdapterRank) {
    config.weight_broadcast.merge_lora = true;
    lines.emplace_back("vLLM gets the merged model, since it takes no adapter of this rank");
  }
  Carrier& carrier = config.weight_broadcast.type;
  if (carrier == Carrier::nccl && is_vllm && !config.sends_adapters()) return;
  if (std::exchange(carrier, Carrier::filesystem) != Carrier::nccl) return;
  lines.push_back(fmt::format("Weights go to the engines by files, since 'nccl' is only for {}",
                              is_vllm ? "whole models, and LoRA sends adapters" : "vLLM"));
}

void adapt_to_fsdp(Config& config, std::vector<std::string>& lines) {
  config.trainer.backend = TrainerKind::fsdp2;
  if (config.roles.trainer.replicas % config.trainer.fsdp.replicas != 0) {
    throw Error(fmt::format("trainer.model.dp_replicate is {}, which must divide the {} trainers",
                            config.trainer.fsdp.replicas, config.roles.trainer.replicas));
  }
  if (const RoleConfig& role = config.roles.trainer;
      role.replicas > 1 && role.gpus > 0 && role.gpus < 1)
    throw Error(
        "NCCL needs a GPU for each FSDP2 rank; set roles.trainer.gpus = 1, or replicas = 1");
  if (!config.generates()) return;
  if (config.inference.backend == Backend::llama_server) {
    throw Error(
        "llama-server takes weights only from the built-in trainer; set inference.backend to "
        "'vllm', 'sglang' or 'transformers'");
  }
  if (config.inference.backend == Backend::built_in) {
    generate_with_transformers(config);
    lines.emplace_back("It generates with transformers; inference.backend = \"vllm\" is faster");
  }
  choose_transport(config, lines);
}

/// Returns a warning that names the settings that only the FSDP2 trainer has, if any is set.
std::optional<std::string> unused_by_built_in(const FsdpConfig& fsdp) {
  const FsdpConfig usual;
  std::vector<std::string> keys;
  const auto compare = [&](const char* key, auto member) {
    if (fsdp.*member != usual.*member) keys.push_back(fmt::format("trainer.model.{}", key));
  };
  compare("attn", &FsdpConfig::attention);
  compare("ac", &FsdpConfig::checkpoint_every);
  compare("ac_offloading", &FsdpConfig::offload_activations);
  compare("optim_cpu_offload", &FsdpConfig::offload_optimizer);
  compare("fsdp_cpu_offload", &FsdpConfig::offload_weights);
  compare("compile", &FsdpConfig::compile);
  compare("dp_replicate", &FsdpConfig::replicas);
  compare("fused_lm_head_chunk_size", &FsdpConfig::logits_chunk);
  if (keys.empty()) return std::nullopt;
  return fmt::format("These keys are ignored unless trainer.backend is 'fsdp2': {}",
                     fmt::join(keys, ", "));
}

/// Makes the run use the back end that wrote its checkpoint, which no other can read.
void keep_backend_of(const Manifest& stored, Config& config) {
  const TrainerKind was = stored.is_sharded ? TrainerKind::fsdp2 : TrainerKind::built_in;
  TrainerKind asked = config.trainer.backend;
  if (asked == TrainerKind::automatic &&
      (config.trainer.fsdp.lora.rank > 0 || !config.trainer.loss_function.empty()))
    asked = TrainerKind::fsdp2;
  if (asked != TrainerKind::automatic && asked != was) {
    throw Error(fmt::format(
        "cannot resume {} from step {}: its trainer was '{}', and its settings now ask "
        "for the other. Change that back, or start anew with another output_dir",
        config.output_dir.string(), stored.step, stored.is_sharded ? "fsdp2" : "built-in"));
  }
  config.trainer.backend = was;
}

}  // namespace

std::vector<std::string> plan_run(Config& config) {
  // The run itself reports damaged checkpoints, once it has locked its folder.
  const auto stored =
      Checkpoints(config.output_dir / "checkpoints", [](const std::string&) {}).newest_manifest();
  if (stored) keep_backend_of(*stored, config);
  if (stored && !stored->is_sharded) return {};

  const auto source = model_source(config.model.name, config.toy, config.seed);
  const std::filesystem::path base = config.output_dir / "base";
  const ModelInfo model =
      source->describe(stored && exists(base / "config.json") ? std::optional(base) : std::nullopt);
  std::vector<std::string> lines;
  if (const auto reason = reason_for_fsdp(config, model)) {
    lines.push_back(stored ? "The trainer is FSDP2" : "The trainer is FSDP2, since " + *reason);
    adapt_to_fsdp(config, lines);
  } else {
    config.trainer.backend = TrainerKind::built_in;
    if (const auto warning = unused_by_built_in(config.trainer.fsdp)) lines.push_back(*warning);
  }
  if (!source->defaults().gains_from_gpu) return lines;
  if (const auto size = size_of(model)) {
    std::ranges::move(fit_to_memory(*size, model.context, config), std::back_inserter(lines));
    std::int64_t fewest = config.min_trainers;
    while (fewest > 0 && !with_trainers(config, model, fewest)) ++fewest;
    if (fewest > 0) lines.push_back(fmt::format("  after a loss: at least {} trainers", fewest));
  } else {
    lines.emplace_back("Its memory cannot be planned, since config.json lacks the usual sizes");
  }
  return lines;
}

std::optional<Config> with_trainers(Config config, const ModelInfo& model, std::int64_t ranks) {
  // Whole replicas are kept where the ranks divide into them. Otherwise all ranks share one.
  std::int64_t& replicas = config.trainer.fsdp.replicas;
  const std::int64_t shards = std::max<std::int64_t>(config.roles.trainer.replicas / replicas, 1);
  replicas = ranks % shards == 0 ? ranks / shards : 1;
  config.roles.trainer.replicas = ranks;
  const auto size = size_of(model);
  if (size && !fit_micro_batch(*size, model.context, config)) return std::nullopt;
  return config;
}

void generate_with_transformers(Config& config) {
  RoleConfig& rollout = config.roles.rollout;
  InferenceConfig& inference = config.inference;
  inference.backend = Backend::transformers;
  inference.dp = rollout.replicas;
  inference.cpus = std::exchange(rollout.cpus, 0);
  inference.gpus = std::exchange(rollout.gpus, 0);
  inference.labels = rollout.labels;
  // Such an engine takes one call at a time, and more would spend their deadline in its queue.
  if (rollout.is_concurrency_implied) rollout.concurrency = 1;
  inference.max_restarts = rollout.max_restarts;
}

bool plan_generation(Config& config, const ModelInfo& model) {
  const auto obstacle = why_not_llama(model, Head::policy);
  const Backend backend = config.inference.backend;
  if (backend == Backend::built_in && obstacle) generate_with_transformers(config);
  if (backend == Backend::llama_server && obstacle)
    throw Error("llama-server takes only the models that rlrun can convert, but " + *obstacle);
  return obstacle || backend == Backend::transformers ||
         (is_large(size_of(model)) && (backend == Backend::vllm || backend == Backend::sglang));
}

}  // namespace rlrun::rl
