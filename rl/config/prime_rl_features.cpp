#include "rl/config/prime_rl_features.hpp"

#include <fmt/format.h>

#include "base/text.hpp"

namespace rlrun::rl {
namespace {

/// Keys of some tables, each list separated by spaces. "-" stands for the top level.
struct Keys {
  const char* tables;
  const char* names;

  [[nodiscard]] std::vector<std::string> paths() const {
    std::vector<std::string> all;
    for (const std::string& table : split(tables, ' ')) {
      for (const std::string& name : split(names, ' '))
        all.push_back(table == "-" ? name : fmt::format("{}.{}", table, name));
    }
    return all;
  }
};

constexpr const char* kPrograms = "- trainer orchestrator inference";

const std::vector<Keys> kTuning{
    {kPrograms, "log rollout_transport heartbeat monitors.file"},
    {"- trainer", "dist_timeout_seconds gc matmul_precision memory_profiler_path trace_path"},
    {"trainer", "metrics_server"},
    {"trainer.model",
     "impl cp cp_style ep tp ep_comm_backend deepep_num_sms deepep_token_chunk_size conversion_dir "
     "reshard_after_forward ac.mode ac.targets moe_use_grouped_mm moe_fused_kernel "
     "moe_router_dtype"},
    {"deployment", "type orchestrator_on_inference"},
    {"slurm", "cleanup_grace_period shared_fs"},
    {"weight_broadcast", "host port inference_world_size"},
    {"data", "pack_function num_workers"},
    {"ckpt", "wait_for_weights_timeout"},
    {"wandb", "log_extras id"},
    {"orchestrator",
     "concurrency collect_inference_metrics inference_metrics_roles env_server_base_port "
     "num_train_workers pad_to_multiple_of model.lora.name model.client.wait_for_ready_timeout"},
    {"eval orchestrator.eval",
     "concurrency env_server_base_port retrigger_on_resume skip_first_step"},
    {"renderer orchestrator.renderer", "name reasoning_parser tool_parser"},
    {"inference",
     "server router backend_port use_deep_gemm kv_cache_offload enable_fp32_lm_head "
     "enable_fp32_router_logits"},
    {"inference.vllm",
     "max_model_len enforce_eager tool_call_parser reasoning_parser data_parallel_size "
     "data_parallel_size_local data_parallel_rpc_port api_server_count seed gpu_memory_utilization "
     "enable_prefix_caching enable_lora max_loras max_cpu_loras max_lora_rank lora_target_modules "
     "enable_expert_parallel all2all_backend enable_eplb enable_dbo safetensors_load_strategy"}};

/// A feature that rlrun lacks. A key that has one of the `harmless` values does not ask for it.
struct Feature {
  Keys keys;
  const char* why;
  const char* harmless = "false";
};

const std::vector<Feature> kFeatures{
    {{"trainer.model", "lora.dropout"}, "rlrun trains without dropout", "0.0 0"},
    {{"trainer.model", "lora.modules_to_save"}, "with LoRA, rlrun trains only the adapters"},
    {{"orchestrator.model", "lora"}, "rlrun has one adapter, which trainer.model.lora describes"},
    {{"trainer.optim", "type"}, "rlrun's optimizer is AdamW", "\"adamw\""},
    {{"trainer.optim", "nesterov momentum mu"}, "rlrun's optimizer is AdamW"},
    {{"trainer.scheduler", "min_lr decay_steps"},
     "rlrun's learning-rate schedules decay to 0 over the whole run",
     "0.0 0"},
    {{"trainer.loss", "adv_tau"}, "rlrun has no scaling of advantages", "1.0 1"},
    {{"trainer.loss", "ipo_threshold import_path kwargs"},
     "rlrun has no IPO loss, and takes a loss of your own as trainer.loss.function"},
    {{"model trainer.model orchestrator.model", "vlm"}, "rlrun has no vision-language models"},
    {{"model trainer.model orchestrator.model inference.vllm", "trust_remote_code"},
     "rlrun runs no remote code of a model"},
    {{"trainer.model inference.vllm", "quantization"}, "rlrun has no quantization"},
    {{"weight_broadcast", "quantize_in_weight_transfer"}, "rlrun has no quantization"},
    {{"weight_broadcast", "session_id"}, "rlrun has no NIXL transport"},
    {{"trainer.model", "optimization_dtype reduce_dtype"},
     "rlrun keeps weights and gradients in float32",
     "\"float32\""},
    {{"trainer.model", "index_cache"}, "rlrun has no index cache for sparse attention"},
    {{"trainer.model", "freeze_moe_router"}, "rlrun has no frozen routers"},
    {{"trainer", "model.debug data.fake"}, "rlrun has no debugging models or fake data"},
    {{"-", "trainer.enable_router_replay inference.vllm.enable_return_routed_experts"},
     "rlrun has no router replay"},
    {{"trainer", "enable_token_export"}, "rlrun has no token export; its batch log has the tokens"},
    {{"inference", "deployment use_pd_kv_transfer"}, "rlrun has no disaggregated inference"},
    {{"inference", "slurm output_dir dry_run"}, "rlrun runs inference in the run's own job"},
    {{"inference.vllm", "dtype"}, "rlrun takes the precision from model.precision", "\"auto\""},
    {{"inference", "vllm"}, "rlrun passes vLLM's own flags only as inference.args"},
    {{"-", "orchestrator.model.client eval.client"}, "rlrun has no outside inference servers"},
    {{kPrograms, "env_vars"}, "rlrun has no variables by program; export them in the job"},
    {{kPrograms, "monitors.prime"}, "rlrun has no Prime monitor; it has [wandb] and [mlflow]"},
    {{"- trainer orchestrator", "tokenizer"}, "rlrun uses the model's own tokenizer"},
    {{"renderer orchestrator.renderer", "thinking_retention"},
     "rlrun keeps all reasoning that was sampled",
     "\"all\""},
    {{"renderer orchestrator.renderer", "clear_thinking truncate_history_thinking"},
     "rlrun keeps all reasoning that was sampled"},
    {{"- orchestrator", "renderer"}, "rlrun has no renderers; see model.chat_template_kwargs"},
    {{"orchestrator", "buffer"}, "rlrun has no buffer; see orchestrator.drop_uniform_groups"},
    {{"orchestrator", "token_batch_size"}, "rlrun counts a batch in episodes"},
    {{"orchestrator", "tasks_per_minute"}, "rlrun has no rate limit on tasks"},
    {{"orchestrator", "max_off_policy_steps"},
     "rlrun bounds a sample's age by max_staleness alone"},
    {{"orchestrator", "advantage"}, "advantages follow from trainer.loss.advantage"},
    {{"orchestrator.train", "filter_zero_advantages"},
     "rlrun's DPPO always leaves out episodes without an advantage",
     "true"},
    {{"orchestrator.sampling orchestrator.eval.sampling eval.sampling",
      "extra_body reasoning_effort"},
     "rlrun passes no extra fields to the server; see model.chat_template_kwargs"},
    {{"-", "teacher_inference"}, "rlrun has no distillation"},
    {{"data", "loss_mask"}, "rlrun trains on the assistant's turns, and on no others"},
    {{"data", "type"}, "rlrun has no fake data", "\"sft\""},
    {{"data", "shuffle"}, "rlrun always shuffles the data", "true"},
    {{"data", "subsets splits probabilities stopping_strategy"},
     "rlrun has no mixtures of SFT data; see data.subset and data.split"},
    {{"-", "val"}, "rlrun has no validation table; see data.eval_name and data.held_out"},
    {{"ckpt", "resume_step"}, "a run resumes from its last whole checkpoint", "-1"},
    {{"- trainer orchestrator", "resume.step resume.dir"},
     "a run resumes from its last whole checkpoint"},
    {{"ckpt", "skip_progress skip_scheduler skip_dataloader skip_optimizer"},
     "rlrun has no partial checkpoints"},
    {{"ckpt", "keep_interval"}, "rlrun keeps only the last ckpt.keep checkpoints"},
    {{"ckpt", "output_dir"}, "rlrun keeps its checkpoints in the run's output_dir"},
    {{"-", "clean"}, "rlrun never deletes an earlier run"},
    {{"-", "toml_files"}, "name those files on the command line, before this one"}};

}  // namespace

void refuse_feature(const Settings& settings, const std::string& path, const std::string& why) {
  const std::vector<std::string> keys = settings.keys_at(path);
  if (keys.empty() && !settings.has_table(path)) return;
  settings.reject(keys.empty() ? path : keys.front(),
                  "would change the result, and cannot be honoured: " + why);
}

bool drop_if(Settings& settings, const std::string& key, const std::vector<std::string>& literals) {
  const std::vector<std::string> given = settings.literals_of(key);
  const bool is_given = given.size() == 1 && std::ranges::count(literals, given.front()) > 0;
  if (is_given) settings.drop(key);
  return is_given;
}

void take_keys(Settings& settings, const std::vector<std::string>& paths,
               std::vector<std::string>& taken) {
  for (const std::string& path : paths) {
    std::ranges::move(settings.keys_at(path), std::back_inserter(taken));
    settings.drop(path);
  }
}

void sort_out_features(Settings& settings, std::vector<std::string>& ignored) {
  for (const Keys& keys : kTuning) take_keys(settings, keys.paths(), ignored);
  for (const auto& [keys, why, harmless] : kFeatures) {
    for (const std::string& path : keys.paths()) {
      drop_if(settings, path, split(harmless, ' '));
      drop_if(settings, path, {"\"None\""});
      if (settings.has(path) && settings.literals_of(path).empty()) settings.drop(path);
      if (path.ends_with("monitors.prime") || !settings.keys_at(path).empty())
        refuse_feature(settings, path, why);
    }
  }
}

}  // namespace rlrun::rl
