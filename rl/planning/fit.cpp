#include "rl/planning/fit.hpp"

#include <rlrun/errors.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "rl/planning/memory.hpp"

namespace rlrun::rl {
namespace {

constexpr double kGigabyte = 1e9;
/// The part of a GPU that tensors may fill. The rest is for CUDA's context and workspaces, NCCL's
/// buffers and fragmentation.
constexpr double kUsable = 0.9;
constexpr std::int64_t kUsualGpusOfNode = 8;
/// The length of an episode that is planned for, if `seq_len` is not set.
constexpr std::int64_t kUsualEpisode = 2048;
constexpr std::int64_t kMaxRanks = 65536;

std::string gigabytes(double bytes) {
  return fmt::format("{:.{}f} GB", bytes / kGigabyte, bytes < 10 * kGigabyte ? 2 : 1);
}

/// Returns the memory for the tensors of an actor with `gpus`. Without any, it is not limited. A
/// fraction of a GPU is only a reservation, and does not limit it either.
double room_of(const Config& config, double gpus) {
  return gpus > 0 ? kUsable * config.gpu_memory * kGigabyte : HUGE_VAL;
}

Memory rank_memory(const ModelSize& model, const Config& config, std::int64_t tokens) {
  return config.trainer.backend == TrainerKind::fsdp2
             ? fsdp_rank_memory(model, config, static_cast<double>(tokens))
             : built_in_rank_memory(model, config);
}

bool rank_fits(const ModelSize& model, const Config& config, std::int64_t tokens) {
  return rank_memory(model, config, tokens).device <= room_of(config, config.roles.trainer.gpus);
}

/// Returns the changes of settings with each of which a rank would fit.
std::vector<std::string> remedies_for_rank(const ModelSize& model, const Config& config,
                                           std::int64_t episode) {
  std::vector<std::string> remedies;
  const auto attempt = [&](const std::string& setting, const auto& change) {
    Config changed = config;
    change(changed);
    const bool fits = rank_fits(model, changed, episode);
    if (fits) remedies.push_back(setting);
    return fits;
  };
  if (config.trainer.backend != TrainerKind::fsdp2) {
    attempt("trainer.backend = \"fsdp2\"",
            [](Config& each) { each.trainer.backend = TrainerKind::fsdp2; });
  }
  const char* sharing = config.trainer.fsdp.replicas > 1
                            ? " to share each copy (dp_replicate, or nodes_per_fsdp_group)"
                            : " (more num_train_nodes, or without `submit` roles.trainer.replicas)";
  for (auto ranks = config.roles.trainer.replicas / config.trainer.fsdp.replicas + 1;
       ranks <= kMaxRanks; ++ranks) {
    if (ranks > kUsualGpusOfNode && ranks % kUsualGpusOfNode != 0) continue;
    const auto share_one_copy = [&](Config& each) {
      each.roles.trainer.replicas = ranks;
      each.trainer.fsdp.replicas = 1;
    };
    if (attempt(fmt::format("{} trainers{}", ranks, sharing), share_one_copy)) break;
  }
  const auto attempt_fsdp = [&](const char* setting, auto member, auto value) {
    attempt(fmt::format("trainer.model.{}", setting),
            [&](Config& each) { each.trainer.fsdp.*member = value; });
  };
  attempt_fsdp("ac.freq = 1", &FsdpConfig::checkpoint_every, 1);
  attempt_fsdp("ac_offloading = true", &FsdpConfig::offload_activations, true);
  attempt_fsdp("optim_cpu_offload = true", &FsdpConfig::offload_optimizer, true);
  attempt_fsdp("fsdp_cpu_offload = true", &FsdpConfig::offload_weights, true);
  attempt_fsdp("lora.rank = 16", &FsdpConfig::lora, LoraConfig{.rank = 16});
  attempt("trainer.loss.kl = 0", [](Config& each) { each.trainer.kl = 0; });
  for (std::int64_t shorter = episode / 2; shorter >= 256; shorter /= 2) {
    if (!rank_fits(model, config, shorter)) continue;
    remedies.push_back(fmt::format("seq_len = {}", shorter));
    break;
  }
  return remedies;
}

[[noreturn]] void refuse_role(const char* role, double need, double room, const Config& config,
                              const std::vector<std::string>& remedies) {
  throw Error(fmt::format(
      "{} needs about {} of a GPU, and has room for {} (gpu_memory is {:g}). {}{}", role,
      gigabytes(need), gigabytes(room), config.gpu_memory,
      remedies.empty() ? "No one setting makes it fit" : "It would fit with any of:\n  ",
      fmt::join(remedies, "\n  ")));
}

std::int64_t planned_episode(const Config& config, std::int64_t context) {
  return config.seq_len > 0 ? config.seq_len : std::min(context, kUsualEpisode);
}

std::string fit_trainer(const ModelSize& model, std::int64_t context, Config& config) {
  const RoleConfig& role = config.roles.trainer;
  const std::int64_t episode = planned_episode(config, context);
  if (!fit_micro_batch(model, context, config)) {
    refuse_role("a trainer", rank_memory(model, config, episode).device, room_of(config, role.gpus),
                config, remedies_for_rank(model, config, episode));
  }
  const std::int64_t tokens = config.trainer.micro_batch_tokens;
  const Memory memory = rank_memory(model, config, std::max(tokens, episode));
  const std::string where =
      role.gpus > 0 ? fmt::format("{} on its GPU and {} on its host", gigabytes(memory.device),
                                  gigabytes(memory.host + memory.staged))
                    : gigabytes(memory.device + memory.host + memory.staged) + " on its host";
  return fmt::format("  trainer: {} x {}, with micro-batches of {} tokens", role.replicas, where,
                     tokens);
}

std::string fit_engines(const ModelSize& model, std::int64_t episode, const Config& config) {
  const InferenceConfig& inference = config.inference;
  const bool is_built_in = inference.backend == Backend::built_in;
  const double gpus = engine_gpus(config);
  const double need = engine_memory(model, config, static_cast<double>(episode));
  const bool is_sharded =
      inference.backend == Backend::vllm || inference.backend == Backend::sglang;
  const double room = room_of(config, gpus) * (is_sharded ? kServersShareOfGpu / kUsable : 1);
  if (std::fmod(model.heads, static_cast<double>(inference.tp)) != 0 && model.heads > 1) {
    throw Error(fmt::format("inference.parallel.tp is {}, which must divide the model's {} heads",
                            inference.tp, model.heads));
  }
  if (need > room) {
    std::int64_t tp = inference.tp;
    while (need * static_cast<double>(inference.tp) / static_cast<double>(tp) > room) tp *= 2;
    refuse_role("an engine", need, room, config,
                {fmt::format("inference.parallel.tp = {}, on vLLM or SGLang", tp)});
  }
  return fmt::format("  engines: {} x {} on {}, for the weights and one episode",
                     is_built_in ? config.roles.rollout.replicas : inference.dp, gigabytes(need),
                     gpus == 0          ? "its host"
                     : inference.tp > 1 ? fmt::format("each of its {} GPUs", inference.tp)
                                        : "its GPU");
}

}  // namespace

bool built_in_fits(const ModelSize& model, const Config& config) {
  return built_in_rank_memory(model, config).device <= room_of(config, config.roles.trainer.gpus);
}

bool fit_micro_batch(const ModelSize& model, std::int64_t context, Config& config) {
  const std::int64_t episode = planned_episode(config, context);
  if (!rank_fits(model, config, episode)) return false;
  std::int64_t& tokens = config.trainer.micro_batch_tokens;
  while (tokens > episode && !rank_fits(model, config, tokens))
    tokens = std::max(tokens / 2, episode);
  return true;
}

std::vector<std::string> fit_to_memory(const ModelSize& model, std::int64_t context,
                                       Config& config) {
  const std::int64_t episode = planned_episode(config, context);
  std::vector<std::string> lines{
      fmt::format("The plan for about {:.3g} billion parameters and episodes of {} tokens:",
                  model.parameters() / 1e9, episode),
      fit_trainer(model, context, config)};
  if (const auto rank = config.trainer.fsdp.lora.rank; rank > 0)
    lines.back() += fmt::format(", and LoRA of rank {}", rank);
  if (config.generates()) {
    lines.push_back(fit_engines(model, episode, config));
    lines.push_back("  a weight update: " + gigabytes(update_bytes(model, config)));
  }
  // The next checkpoint is written before the oldest is deleted.
  const double each = checkpoint_bytes(model, config);
  lines.push_back(fmt::format("  checkpoints: {} each, and up to {} on disk", gigabytes(each),
                              gigabytes(each * static_cast<double>(config.ckpt.keep + 1))));
  return lines;
}

}  // namespace rlrun::rl
