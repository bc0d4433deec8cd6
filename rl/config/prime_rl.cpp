#include "rl/config/prime_rl.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <utility>

namespace rlrun::rl {
namespace {

using Pairs = std::vector<std::pair<std::string, std::string>>;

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
    {"max_async_level", "max_staleness"},
    {"orchestrator.group_size", "orchestrator.rollouts_per_example"},
    {"orchestrator.sampling.max_completion_tokens", "orchestrator.sampling.max_tokens"},
    {"orchestrator.seq_len", "seq_len"},
    {"trainer.model.seq_len", "seq_len"},
    {"trainer.model.name", "model.name"},
    {"orchestrator.model.name", "model.name"},
    {"inference.model.name", "model.name"},
    {"trainer.ckpt", "ckpt"},
    {"orchestrator.ckpt", "ckpt"},
    {"ckpt.keep_last", "ckpt.keep"}};

/// prime-rl's SFT configs are for the trainer alone, so their keys lack the `trainer.` prefix.
const Pairs kSftSpellings{{"optim", "trainer.optim"},
                          {"scheduler", "trainer.scheduler"},
                          {"model.seq_len", "seq_len"},
                          {"data.seq_len", "seq_len"},
                          {"data.micro_batch_size", "trainer.micro_batch_size"}};

/// prime-rl's performance-tuning keys under `trainer.model`, or under `model` for SFT. rlrun
/// accepts and ignores them.
const std::vector<std::string> kModelTuning{"impl",
                                            "attn",
                                            "ac",
                                            "ac_offloading",
                                            "optim_cpu_offload",
                                            "fsdp_cpu_offload",
                                            "compile",
                                            "dp_replicate",
                                            "cp",
                                            "ep",
                                            "tp",
                                            "reshard_after_forward",
                                            "fused_lm_head_chunk_size"};

const std::vector<std::string> kTuning{"nodes_per_fsdp_group",
                                       "deployment.nodes_per_fsdp_group",
                                       "slurm.nodes_per_fsdp_group",
                                       "deployment.type",
                                       "trainer.dp_replicate",
                                       "trainer.dist_timeout_seconds",
                                       "log",
                                       "trainer.log",
                                       "orchestrator.log",
                                       "weight_broadcast.port",
                                       "inference.server",
                                       "data.pack_function"};

const Pairs kUnhonoured{
    {"trainer.model.lora", "rlrun trains all weights, and has no LoRA"},
    {"model.lora", "rlrun trains all weights, and has no LoRA"},
    {"orchestrator.buffer", "rlrun has no buffer; see orchestrator.drop_uniform_groups"},
    {"orchestrator.oversampling_factor", "rlrun samples just one batch a step"},
    {"orchestrator.max_off_policy_steps", "rlrun bounds a sample's age by max_staleness alone"},
    {"orchestrator.advantage", "advantages follow from trainer.loss.type"},
    {"orchestrator.eval.env", "rlrun evaluates on the environment's eval_split or held_out"},
    {"teacher_inference", "rlrun has no distillation"},
    {"data.loss_mask", "rlrun trains on the assistant's turns, and on no others"},
    {"ckpt.resume_step", "a run resumes from its last whole checkpoint"},
    {"toml_files", "name those files on the command line, before this one"}};

void refuse_unhonoured(Settings& settings) {
  const auto drop_if = [&](const char* key, const char* harmless) {
    if (settings.literals_of(key) == std::vector<std::string>{harmless}) settings.drop(key);
  };
  drop_if("ckpt.resume_step", "-1");
  drop_if("trainer.optim.type", "\"adamw\"");
  Pairs refused = kUnhonoured;
  refused.emplace_back("trainer.optim.type", "rlrun's optimizer is AdamW");
  for (const auto& [path, why] : refused) {
    for (const std::string& key : settings.keys_at(path)) {
      settings.reject(key, "would change the result, and cannot be honoured: " + why);
    }
  }
}

std::vector<std::string> take_keys(Settings& settings, const std::vector<std::string>& paths) {
  std::vector<std::string> keys;
  for (const std::string& path : paths) {
    for (const std::string& key : settings.keys_at(path)) keys.push_back(key);
    settings.drop(path);
  }
  return keys;
}

}  // namespace

std::vector<std::string> accept_prime_rl(Settings& settings, Kind kind) {
  for (const auto& [from, to] : kSpellings) settings.rename(from, to);
  std::vector<std::string> tuning = kTuning;
  for (const std::string& name : kModelTuning) {
    tuning.push_back((kind == Kind::sft ? "model." : "trainer.model.") + name);
  }
  if (kind == Kind::sft) {
    for (const auto& [from, to] : kSftSpellings) settings.rename(from, to);
  }
  refuse_unhonoured(settings);

  std::vector<std::string> notes;
  if (const auto ignored = take_keys(settings, tuning); !ignored.empty()) {
    notes.push_back(fmt::format("these keys only tune prime-rl's own programs, and are ignored: {}",
                                fmt::join(ignored, ", ")));
  }
  if (!take_keys(settings, {"wandb", "trainer.wandb", "orchestrator.wandb"}).empty()) {
    notes.emplace_back(
        "[wandb] is set, but rlrun sends nothing there. It writes metrics.jsonl and TensorBoard's "
        "files to output_dir");
  }
  return notes;
}

}  // namespace rlrun::rl
