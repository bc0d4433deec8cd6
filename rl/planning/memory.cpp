#include "rl/planning/memory.hpp"

#include <algorithm>
#include <cmath>

namespace rlrun::rl {
namespace {

constexpr double kFp32 = 4;

/// Returns the number of models that are trained: the policy, and PPO's critic.
double models_of(const Config& config) { return config.trainer.loss == Loss::ppo ? 2 : 1; }

/// Returns the fraction of a layer's parameters that is trained.
double trained_share(const ModelSize& model, const Config& config) {
  const LoraConfig& lora = config.trainer.fsdp.lora;
  if (lora.rank == 0) return 1;
  const double mlp = model.visits > 0 ? 0 : model.hidden + model.inner;
  const std::map<std::string, double> widths{{"q_proj", model.hidden + model.queries},
                                             {"k_proj", model.hidden + model.keys},
                                             {"v_proj", model.hidden + model.keys},
                                             {"o_proj", model.hidden + model.queries},
                                             {"gate_proj", mlp},
                                             {"up_proj", mlp},
                                             {"down_proj", mlp}};
  // Modules with other names are taken to be all of them.
  const auto is_usual = [&](const std::string& name) { return widths.contains(name); };
  const auto& named = lora.target_modules;
  const bool takes_all = named.empty() || !std::ranges::all_of(named, is_usual);
  double width = 0;
  for (const auto& [name, own] : widths)
    width += takes_all || std::ranges::count(named, name) > 0 ? own : 0;
  return static_cast<double>(lora.rank) * width / model.layer;
}

double trained_parameters(const ModelSize& model, const Config& config) {
  const double outer = config.trainer.fsdp.lora.rank > 0 ? 0 : model.outer;
  return models_of(config) * (trained_share(model, config) * model.layers * model.layer + outer);
}

/// Returns what one layer keeps of a token for its backward pass.
double layer_activations(const ModelSize& model, double bytes) {
  const double norms = 2 * model.hidden * (kFp32 + 2 * bytes);
  const double attention = (4 * model.queries + model.keys) * bytes;
  return norms + attention + (4 * model.inner + 3 * model.visits * model.hidden) * bytes;
}

}  // namespace

double compute_bytes(const Config& config) {
  return computes_in_bf16(config.model.precision, config.roles.trainer.gpus > 0) ? 2 : kFp32;
}

Memory fsdp_rank_memory(const ModelSize& model, const Config& config, double tokens) {
  const FsdpConfig& fsdp = config.trainer.fsdp;
  const double bytes = compute_bytes(config);
  const double shards =
      static_cast<double>(config.roles.trainer.replicas) / static_cast<double>(fsdp.replicas);
  const bool has_lora = fsdp.lora.rank > 0;
  const double trained = trained_parameters(model, config) / shards;
  const double reference = config.trainer.needs_reference() && !has_lora ? bytes : 0;
  const double weights = (kFp32 * models_of(config) + reference) * model.parameters() / shards;

  Memory memory{.staged = 3 * kFp32 * trained};
  (fsdp.offload_weights ? memory.host : memory.device) += weights + kFp32 * trained;
  (fsdp.offload_weights || fsdp.offload_optimizer ? memory.host : memory.device) +=
      2 * kFp32 * trained;

  const auto every = static_cast<double>(fsdp.checkpoint_every);
  const double recomputed = every > 0 ? std::ceil(model.layers / every) : 0;
  (fsdp.offload_activations ? memory.host : memory.device) +=
      tokens * recomputed * model.hidden * bytes;
  memory.device += tokens * (model.layers - recomputed) * layer_activations(model, bytes);

  // The peak is in one of three phases of the backward pass. The embedding and the output layer
  // stay gathered through the first two, and their gradients are reduced in fp32 in the last.
  const double head = has_lora ? 0 : model.vocabulary * model.hidden * bytes;
  const double chunk = std::min(tokens, static_cast<double>(fsdp.logits_chunk));
  const double in_head = model.outer * bytes + 2 * head + 3 * kFp32 * chunk * model.vocabulary;
  const double gradient = trained_share(model, config) * model.layer;
  const double mask = fsdp.attention.starts_with("flash") ? 0 : tokens * tokens * (bytes + 1);
  const double in_layer = model.outer * bytes + head + 2 * model.layer * bytes + mask +
                          gradient * (bytes + kFp32) + tokens * layer_activations(model, bytes);
  const double at_end = has_lora ? 0 : model.outer * (bytes + kFp32) + gradient * kFp32;
  memory.device += std::max({in_head, in_layer, at_end});
  return memory;
}

Memory built_in_rank_memory(const ModelSize& model, const Config& config) {
  const auto ranks = static_cast<double>(config.roles.trainer.replicas);
  const double each = 6 + 2 * compute_bytes(config) + 3 * kFp32 / ranks;
  const auto tokens = static_cast<double>(config.trainer.micro_batch_tokens);
  // The built-in trainer recomputes layers above 8 GiB, and makes logits in pieces of 2^28.
  const double activations =
      std::min(0x1p33, tokens * model.layers * layer_activations(model, compute_bytes(config)));
  const double logits = 3 * kFp32 * std::min(0x1p28, tokens * model.vocabulary);
  return {models_of(config) * each * model.parameters() + activations + logits};
}

double engine_gpus(const Config& config) {
  return config.inference.backend == Backend::built_in ? config.roles.rollout.gpus
                                                       : config.inference.gpus;
}

double engine_memory(const ModelSize& model, const Config& config, double episode_tokens) {
  const bool has_gpu = engine_gpus(config) > 0;
  const double bytes = computes_in_bf16(config.model.precision, has_gpu) ? 2 : kFp32;
  const double cache = 2 * model.layers * model.keys * episode_tokens;
  return bytes * (model.parameters() + cache) / static_cast<double>(config.inference.tp);
}

double update_bytes(const ModelSize& model, const Config& config) {
  if (!config.sends_adapters()) return model.parameters() * compute_bytes(config);
  return kFp32 * trained_parameters(model, config) / models_of(config);
}

double checkpoint_bytes(const ModelSize& model, const Config& config) {
  return 3 * kFp32 * trained_parameters(model, config);
}

}  // namespace rlrun::rl
