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
    {"nodes_per_fsdp_group", "deployment.nodes_per_fsdp_group"},
    {"slurm.nodes_per_fsdp_group", "deployment.nodes_per_fsdp_group"},
    {"trainer.dp_replicate", "trainer.model.dp_replicate"},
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
const std::vector<std::string> kModelTuning{
    "impl", "cp", "ep", "tp", "reshard_after_forward", "ac.mode", "ac.targets"};

/// The keys in those tables that `read_fsdp` reads.
const std::vector<std::string> kModelKeys{"attn",
                                          "ac",
                                          "ac_offloading",
                                          "optim_cpu_offload",
                                          "fsdp_cpu_offload",
                                          "compile",
                                          "dp_replicate",
                                          "fused_lm_head_chunk_size",
                                          "lora"};

const std::vector<std::string> kTuning{"deployment.type",
                                       "trainer.dist_timeout_seconds",
                                       "log",
                                       "trainer.log",
                                       "orchestrator.log",
                                       "weight_broadcast.port",
                                       "inference.server",
                                       "data.pack_function"};

const Pairs kUnhonoured{
    {"trainer.model.lora.dropout", "rlrun trains without dropout"},
    {"trainer.model.lora.modules_to_save", "with LoRA, rlrun trains only the adapters"},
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
  drop_if("trainer.model.lora.dropout", "0.0");
  drop_if("trainer.model.lora.dropout", "0");
  if (settings.literals_of("trainer.model.lora.modules_to_save").empty())
    settings.drop("trainer.model.lora.modules_to_save");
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

/// Translates the ways in which prime-rl turns a feature on, by a table that may be empty, and off,
/// by "None". Returns the keys in those tables that rlrun lacks.
std::vector<std::string> accept_features(Settings& settings) {
  const std::string table = "trainer.model.";
  const auto take_word = [&](const std::string& key, std::initializer_list<const char*> words) {
    const auto given = settings.literals_of(key);
    const bool is_given = given.size() == 1 && std::ranges::count(words, given.front()) > 0;
    if (is_given) settings.drop(key);
    return is_given;
  };
  const auto is_off = [&](const std::string& key) { return take_word(key, {"\"None\"", "false"}); };
  std::vector<std::string> ignored;
  for (const std::string& key : {table + "ac_offloading", table + "compile"}) {
    if (is_off(key) || settings.has(key) || !settings.has_table(key)) continue;
    std::ranges::move(take_keys(settings, {key}), std::back_inserter(ignored));
    settings.assign(key + "=true");
  }
  if (is_off(table + "ac")) settings.assign(table + "ac.freq=0");
  take_word(table + "ac", {"true"});
  if (take_word(table + "lora", {"true", "{}"}) ||
      (!is_off(table + "lora") && settings.has_table(table + "lora")))
    settings.suggest(table + "lora.rank=16");
  take_word(table + "fused_lm_head_chunk_size", {"\"auto\"", "\"disabled\""});
  return ignored;
}

}  // namespace

std::vector<std::string> accept_prime_rl(Settings& settings, Kind kind) {
  for (const auto& [from, to] : kSpellings) settings.rename(from, to);
  std::vector<std::string> tuning = kTuning;
  for (const std::string& name : kModelTuning) {
    tuning.push_back((kind == Kind::sft ? "model." : "trainer.model.") + name);
  }
  if (kind == Kind::generate) {
    tuning.insert(tuning.end(), {"trainer.model", "deployment.nodes_per_fsdp_group"});
  }
  std::vector<std::string> ignored = take_keys(settings, tuning);
  if (kind == Kind::sft) {
    for (const auto& [from, to] : kSftSpellings) settings.rename(from, to);
  }
  if (kind != Kind::generate) {
    for (const std::string& name : kModelKeys)
      settings.rename("model." + name, "trainer.model." + name);
  }
  refuse_unhonoured(settings);
  std::ranges::move(accept_features(settings), std::back_inserter(ignored));

  std::vector<std::string> notes;
  if (!ignored.empty()) {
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
