#include "rl/config/prime_rl.hpp"

#include <rlrun/rl/config.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <utility>

#include "base/text.hpp"
#include "rl/config/prime_rl_features.hpp"
#include "rl/config/prime_rl_sources.hpp"

namespace rlrun::rl {
namespace {

using Pairs = std::vector<std::pair<std::string, std::string>>;

constexpr const char* kOneModel =
    "rlrun has no separate model for inference, such as a quantized one";

const Pairs kSpellings{
    {"job_name", "slurm.job_name"},
    {"project_dir", "slurm.project_dir"},
    {"template_path", "slurm.template_path"},
    {"slurm.slurm_template", "slurm.template_path"},
    {"dry_run", "slurm.dry_run"},
    {"num_train_nodes", "deployment.num_train_nodes"},
    {"slurm.num_train_nodes", "deployment.num_train_nodes"},
    {"num_infer_nodes", "deployment.num_infer_nodes"},
    {"slurm.num_infer_nodes", "deployment.num_infer_nodes"},
    {"num_nodes", "deployment.num_nodes"},
    {"slurm.num_nodes", "deployment.num_nodes"},
    {"gpus_per_node", "deployment.gpus_per_node"},
    {"slurm.gpus_per_node", "deployment.gpus_per_node"},
    {"nodes_per_fsdp_group", "deployment.nodes_per_fsdp_group"},
    {"slurm.nodes_per_fsdp_group", "deployment.nodes_per_fsdp_group"},
    {"trainer.dp_replicate", "trainer.model.dp_replicate"},
    {"max_async_level", "max_staleness"},
    {"orchestrator.seq_len", "seq_len"},
    {"trainer.model.seq_len", "seq_len"},
    {"trainer.model.name", "model.name"},
    {"orchestrator.model.name", "model.name"},
    {"inference.model.name", "model.name"},
    {"trainer.ckpt", "ckpt"},
    {"orchestrator.ckpt", "ckpt"},
    {"ckpt.keep_last", "ckpt.keep"},
    {"inference.vllm.tensor_parallel_size", "inference.parallel.tp"},
    {"orchestrator.renderer.enable_thinking", "model.chat_template_kwargs.enable_thinking"},
    {"renderer.enable_thinking", "model.chat_template_kwargs.enable_thinking"},
    {"orchestrator.sampling.extra_body.chat_template_kwargs", "model.chat_template_kwargs"},
    {"trainer.weight_broadcast", "weight_broadcast"},
    {"orchestrator.weight_broadcast", "weight_broadcast"},
    {"inference.weight_broadcast", "weight_broadcast"},
    {"trainer.max_steps", "max_steps"},
    {"orchestrator.max_steps", "max_steps"},
    {"trainer.output_dir", "output_dir"},
    {"orchestrator.output_dir", "output_dir"},
    {"monitors.wandb", "wandb"},
    {"trainer.monitors.wandb", "wandb"},
    {"orchestrator.monitors.wandb", "wandb"},
    {"trainer.wandb", "wandb"},
    {"orchestrator.wandb", "wandb"}};

/// prime-rl's SFT configs are for the trainer alone, so their keys lack the `trainer.` prefix.
const Pairs kSftSpellings{{"optim", "trainer.optim"},
                          {"scheduler", "trainer.scheduler"},
                          {"model.seq_len", "seq_len"},
                          {"data.seq_len", "seq_len"},
                          {"data.seed", "seed"},
                          {"deployment.num_gpus", "deployment.num_train_gpus"},
                          {"data.micro_batch_size", "trainer.micro_batch_size"}};

/// The keys of `trainer.model`, which prime-rl's SFT files have under `model`.
constexpr const char* kTrainersModelKeys =
    "attn ac ac_offloading optim_cpu_offload fsdp_cpu_offload full_offload compile dp_replicate "
    "fused_lm_head_chunk_size fused_lm_head_token_chunk_size lora impl cp cp_style ep tp "
    "ep_comm_backend deepep_num_sms deepep_token_chunk_size conversion_dir reshard_after_forward "
    "moe_use_grouped_mm moe_fused_kernel moe_router_dtype optimization_dtype reduce_dtype "
    "quantization index_cache freeze_moe_router debug";

/// Translates the ways in which prime-rl turns a feature on, by a table that may be empty, and off,
/// by "None". Adds the keys in those tables that rlrun lacks to `ignored`.
void accept_switches(Settings& settings, std::vector<std::string>& ignored) {
  const std::string table = "trainer.model.";
  const auto is_off = [&](const std::string& key) {
    return drop_if(settings, key, {"\"None\"", "false"});
  };
  settings.rename(table + "full_offload", table + "fsdp_cpu_offload");
  for (const char* name : {"ac_offloading", "compile", "fsdp_cpu_offload"}) {
    const std::string key = table + name;
    if (is_off(key)) settings.assign(key + "=false");
    if (settings.has(key) || !settings.has_table(key)) continue;
    take_keys(settings, {key}, ignored);
    settings.assign(key + "=true");
  }
  if (is_off(table + "ac")) settings.assign(table + "ac.freq=0");
  drop_if(settings, table + "ac", {"true"});
  if (drop_if(settings, table + "lora", {"true", "{}"}) ||
      (!is_off(table + "lora") && settings.has_table(table + "lora")))
    settings.suggest(table + "lora.rank=16");
  settings.rename(table + "fused_lm_head_token_chunk_size", table + "fused_lm_head_chunk_size");
  drop_if(settings, table + "fused_lm_head_chunk_size", {"\"auto\"", "\"disabled\""});
  is_off("wandb");
}

/// Translates the keys whose values combine with another key's.
void accept_combined_keys(Settings& settings) {
  std::int64_t replicas = 1;
  std::int64_t nodes = 0;
  if (settings.has("deployment.num_infer_replicas")) {
    settings.read("deployment.num_infer_replicas", replicas, 1, 65536);
    settings.read("deployment.num_infer_nodes", nodes, 0, 65536);
    settings.assign(fmt::format("deployment.num_infer_nodes={}", nodes * replicas));
    settings.drop("deployment.num_infer_replicas");
  }
  for (const char* key : {"run.dir", "run.name"}) {
    const std::vector<std::string> name = settings.literals_of(key);
    if (name.size() != 1 || !name.front().starts_with('"')) continue;
    std::string folder = "outputs";
    settings.read("output_dir", folder);
    settings.assign_text("output_dir",
                         folder + "/" + name.front().substr(1, name.front().size() - 2));
    settings.drop("run");
  }
  const std::string served = "inference.vllm.model";
  if (settings.has("model.name") && !drop_if(settings, served, settings.literals_of("model.name")))
    refuse_feature(settings, served, kOneModel);
  settings.rename(served, "model.name");
  if (settings.literals_of("weight_broadcast.type") == std::vector<std::string>{"\"nixl\""})
    refuse_feature(settings, "weight_broadcast.type", "rlrun has no NIXL transport");
}

}  // namespace

std::vector<std::string> accept_prime_rl(Settings& settings, Kind kind) {
  const bool has_sources = !settings.keys_at("orchestrator.train.source").empty();
  std::vector<std::string> ignored;
  accept_sources(settings, kind, ignored);
  if (has_sources && settings.has("trainer.model.name") &&
      !drop_if(settings, "orchestrator.model.name", settings.literals_of("trainer.model.name"))) {
    refuse_feature(settings, "orchestrator.model.name", kOneModel);
  }
  for (const auto& [from, to] : kSpellings) settings.rename(from, to);
  if (kind == Kind::generate) {
    take_keys(settings, {"trainer.model", "deployment.nodes_per_fsdp_group", "wandb"}, ignored);
  } else {
    for (const std::string& name : split(kTrainersModelKeys, ' '))
      settings.rename("model." + name, "trainer.model." + name);
  }
  if (kind == Kind::sft) {
    for (const auto& [from, to] : kSftSpellings) settings.rename(from, to);
  }
  accept_combined_keys(settings);
  sort_out_features(settings, ignored);
  accept_switches(settings, ignored);
  if (has_sources) suggest_prime_rl_defaults(settings);

  std::vector<std::string> notes;
  if (has_sources) notes.emplace_back("this file has prime-rl's layout, and so gets its defaults");
  if (has_sources && !settings.has("orchestrator.rollouts_per_example")) {
    notes.push_back(
        fmt::format("orchestrator.group_size is {} here, since with prime-rl's default of 1 every "
                    "advantage is 0",
                    SamplingConfig{}.rollouts_per_example));
  }
  if (!ignored.empty()) {
    notes.push_back(fmt::format("these keys only tune prime-rl's own programs, and are ignored: {}",
                                fmt::join(ignored, ", ")));
  }
  return notes;
}

}  // namespace rlrun::rl
