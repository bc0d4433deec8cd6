#include "rl/config/read_config.hpp"

#include <rlrun/errors.hpp>

#include <fmt/format.h>

#include <limits>

#include "base/log.hpp"
#include "base/toml/settings.hpp"
#include "rl/config/job.hpp"
#include "rl/config/limits.hpp"
#include "rl/config/read_batching.hpp"
#include "rl/config/read_fsdp.hpp"
#include "rl/config/read_loss.hpp"
#include "rl/config/read_sources.hpp"
#include "rl/config/read_task.hpp"
#include "rl/config/read_trackers.hpp"
#include "rl/config/secrets.hpp"
#include "rl/model_source/model_source.hpp"
#include "rl/tracking/ownership.hpp"

namespace rlrun::rl {
namespace {

void read_labels(Settings& settings, const std::string& key, Labels& labels) {
  std::vector<std::string> pairs;
  settings.read(key, pairs);
  for (const std::string& pair : pairs) {
    const std::size_t sign = pair.find('=');
    if (sign == 0 || sign == std::string::npos) settings.reject(key, "must be a list of KEY=VALUE");
    labels[pair.substr(0, sign)] = pair.substr(sign + 1);
  }
}

void read(Settings& settings, ModelConfig& model) {
  settings.read("model.name", model.name);
  settings.read("model.precision", model.precision, {"auto", "fp32", "bf16"});
}

void reject_toy_settings(const Settings& settings, const std::string& model) {
  for (const char* key : {"model.layers", "model.hidden_size", "model.heads", "model.kv_heads",
                          "model.intermediate_size", "model.rope_theta", "warm_up.steps",
                          "warm_up.batch_size", "warm_up.lr", "warm_up.echo_share"}) {
    if (settings.has(key))
      settings.reject(key, fmt::format("is only for {}, and the model is '{}'", kToyModel, model));
  }
}

void read_toy_size(Settings& settings, ToyConfig& toy) {
  settings.read("model.layers", toy.layers, 1, 64);
  settings.read("model.hidden_size", toy.hidden_size, 2, 4096);
  settings.read("model.heads", toy.heads, 1, 128);
  settings.read("model.kv_heads", toy.kv_heads, 1, 128);
  settings.read("model.intermediate_size", toy.intermediate_size, 1, 16384);
  settings.read("model.rope_theta", toy.rope_theta, 1, 1e9);
}

void read_template_settings(Settings& settings, Config& config) {
  constexpr const char* kTable = "model.chat_template_kwargs";
  for (const std::string& key : settings.keys_at(kTable)) {
    // Reject quoted booleans: a Jinja template treats any non-empty string as true, even "False".
    for (const std::string text : {R"("False")", R"("false")", R"("True")"}) {
      if (settings.literals_of(key) == std::vector{text})
        settings.reject(key, "is a text; write true or false, in small letters and without quotes");
    }
  }
  config.model.chat_template_kwargs = settings.read_json(kTable);
  config.model.date = start_date_of(config.output_dir);
  settings.read("model.date", config.model.date);
}

void read(Settings& settings, WarmUpConfig& warm_up) {
  settings.read("warm_up.steps", warm_up.steps, 0, kMaxSteps);
  settings.read("warm_up.batch_size", warm_up.batch_size, 1, kMaxBatch);
  settings.read("warm_up.lr", warm_up.lr, 0, 1);
  settings.read("warm_up.echo_share", warm_up.echo_share, 0, 1);
}

void read(Settings& settings, InferenceConfig& inference) {
  // Default to the vLLM backend when tensor parallelism is on. The built-in engine does not support
  // it, and configs written for the prime-rl framework assume vLLM.
  if (settings.has("inference.parallel.tp") &&
      settings.literals_of("inference.parallel.tp") != std::vector<std::string>{"1"}) {
    settings.suggest("inference.backend=vllm");
  }
  settings.read("inference.backend", inference.backend,
                {"built-in", "vllm", "sglang", "llama-server", "transformers"});
  const bool needs_gpus =
      inference.backend == Backend::vllm || inference.backend == Backend::sglang;
  settings.read("inference.parallel.tp", inference.tp, 1, needs_gpus ? 1024 : 1);
  settings.read("inference.parallel.dp", inference.dp, 1, 65536);
  settings.read("inference.parallel.nodes", inference.nodes, 1, 1024);
  read_with_secrets(settings, "inference.command", inference.command);
  read_with_secrets(settings, "inference.args", inference.args);
  settings.read("inference.cpus", inference.cpus, 0, 4096);
  inference.gpus = needs_gpus ? static_cast<double>(inference.tp) : 0;
  settings.read("inference.gpus", inference.gpus, 0, 4096);
  settings.read("inference.max_restarts", inference.max_restarts, 0, 1'000'000);
  settings.read("inference.ready_within", inference.ready_within, 0.01, kMaxSeconds);
  read_labels(settings, "inference.labels", inference.labels);
}

/// Sets the defaults that depend on the model or on the inference engine.
void choose_defaults(Config& config, const ModelDefaults& defaults, Kind kind) {
  config.sampling.max_tokens = defaults.max_tokens;
  config.trainer.lr = kind == Kind::sft ? defaults.sft_lr : defaults.lr;
  if (kind == Kind::generate) config.roles.rollout.replicas = 0;
  if (config.inference.backend == Backend::built_in) {
    if (config.inference.dp > 1) config.roles.rollout.replicas = config.inference.dp;
    return;
  }
  config.weight_broadcast.type = Carrier::filesystem;
}

void read_optimizer(Settings& settings, TrainerConfig& trainer) {
  settings.read("trainer.optim.lr", trainer.lr, 0, 1);
  settings.read("trainer.optim.betas1", trainer.beta1, 0, 0.999999);
  settings.read("trainer.optim.betas2", trainer.beta2, 0, 0.999999);
  settings.read("trainer.optim.max_norm", trainer.max_norm, 1e-6, 1e9);
  settings.read("trainer.optim.weight_decay", trainer.weight_decay, 0, 1);
  settings.read("trainer.scheduler.type", trainer.schedule, {"linear", "constant", "cosine"});
  settings.read("trainer.scheduler.warmup_steps", trainer.lr_warmup_steps, 0, kMaxSteps);
  settings.read("trainer.micro_batch_size", trainer.micro_batch_size, 1, kMaxBatch);
  settings.read("trainer.micro_batch_tokens", trainer.micro_batch_tokens, 1, 1024 * kMaxTokens);
}

void read(Settings& settings, const std::string& table, RoleConfig& role) {
  settings.read(table + ".replicas", role.replicas, std::min<std::int64_t>(role.replicas, 1),
                65536);
  settings.read(table + ".cpus", role.cpus, 0, 4096);
  settings.read(table + ".gpus", role.gpus, 0, 4096);
  settings.read(table + ".max_restarts", role.max_restarts, 0, 1'000'000);
  settings.read(table + ".deadline", role.deadline, 0.01, kMaxSeconds);
  if (table != "roles.rollout")
    settings.read(table + ".concurrency", role.concurrency, 1, table == "roles.trainer" ? 1 : 4096);
  read_labels(settings, table + ".labels", role.labels);
}

void check_together(const Settings& settings, const Config& config) {
  const auto require = [&](bool holds, const char* key, const std::string& problem) {
    if (!holds) settings.reject(key, problem);
  };
  const auto& [toy, sampling] = std::tie(config.toy, config.sampling);
  require(!config.output_dir.empty(), "output_dir", "is empty");
  require(!config.model.name.empty(), "model.name", "is empty");
  require(toy.hidden_size % (2 * toy.heads) == 0, "model.hidden_size",
          fmt::format("must be a multiple of twice the {} heads", toy.heads));
  require(toy.heads % toy.kv_heads == 0, "model.kv_heads",
          fmt::format("must divide the {} heads", toy.heads));
  require(sampling.batch_size % sampling.rollouts_per_example == 0, "orchestrator.batch_size",
          fmt::format("must be a multiple of the {} rollouts_per_example",
                      sampling.rollouts_per_example));
  require(config.inference.backend != Backend::transformers ||
              config.weight_broadcast.type != Carrier::store,
          "weight_broadcast.type",
          "is 'store', but transformers takes its weights only from files");
  require(sampling.oversampling_factor == 1 || config.max_staleness > 0,
          "orchestrator.oversampling_factor",
          "is above 1, so episodes are carried into the next step; set max_staleness to 1 or more");
  const InferenceConfig& inference = config.inference;
  require(inference.nodes == 1 || inference.backend == Backend::vllm, "inference.parallel.nodes",
          "is above 1, but only a vLLM server can span nodes");
  require(inference.tp % inference.nodes == 0, "inference.parallel.nodes",
          fmt::format("must divide inference.parallel.tp, which is {}", inference.tp));
  if (config.weight_broadcast.type != Carrier::nccl) return;
  if (config.inference.backend == Backend::built_in) {
    require(config.roles.trainer.gpus > 0 && config.roles.rollout.gpus > 0, "weight_broadcast.type",
            "is 'nccl', which needs roles.trainer.gpus and roles.rollout.gpus");
    return;
  }
  require(config.inference.backend == Backend::vllm, "weight_broadcast.type",
          "is 'nccl', but this inference.backend takes its weights only from files");
  require(config.roles.trainer.gpus >= 1 && config.inference.gpus >= 1, "weight_broadcast.type",
          "is 'nccl', which needs whole GPUs in roles.trainer.gpus and inference.gpus");
}

/// Reads the settings that `train` and `sft` share.
void read_learning(Settings& settings, Config& config) {
  settings.read("max_steps", config.max_steps, 1, kMaxSteps);
  settings.read("ckpt.interval", config.ckpt.interval, 1, kMaxSteps);
  settings.read("ckpt.keep", config.ckpt.keep, 1, kMaxSteps);
  settings.read("ckpt.allow_changes", config.ckpt.allow_changes);
  settings.read("gpu_memory", config.gpu_memory, 0.001, 1e6);
  settings.read("trainer.backend", config.trainer.backend, {"auto", "built-in", "fsdp2"});
  read_fsdp(settings, config.trainer.fsdp);
  read_optimizer(settings, config.trainer);
  read(settings, "roles.trainer", config.roles.trainer);
  settings.read("roles.trainer.min_replicas", config.min_trainers, 0,
                config.roles.trainer.replicas);
  read_trackers(settings, config);
}

/// Reads the settings of the rollout and reward actors, and of the weight broadcast.
void read_sampling_roles(Settings& settings, Config& config) {
  settings.read("weight_broadcast.type", config.weight_broadcast.type,
                {"store", "filesystem", "nccl"});
  settings.read("weight_broadcast.timeout", config.weight_broadcast.timeout, 0.01, kMaxSeconds);
  settings.read("weight_broadcast.merge_lora", config.weight_broadcast.merge_lora);
  settings.read("samples_gb", config.samples_gb, 0, 1e6);
  read(settings, "roles.rollout", config.roles.rollout);
  read_batching(settings, config.sampling.rollouts_per_example, config);
  read(settings, "roles.reward", config.roles.reward);
}

void read_for_train(Settings& settings, Config& config) {
  read_learning(settings, config);
  settings.read("max_staleness", config.max_staleness, 0, 64);
  read_orchestrator(settings, config);
  read_loss(settings, config.sampling, config.trainer);
  read_sampling_roles(settings, config);
  read(settings, "roles.reference", config.roles.reference);
}

void read_for_sft(Settings& settings, Config& config) {
  read_learning(settings, config);
  config.trainer.loss = Loss::supervised;
  config.trainer.kl = 0;
  config.sampling.rollouts_per_example = 1;
  settings.read("data.batch_size", config.sampling.batch_size, 1, kMaxBatch);
  read_data(settings, Kind::sft, config);
  read_sft_evaluation(settings, config);
  if (config.generates()) read_sampling_roles(settings, config);
}

void read_for_generate(Settings& settings, Config& config) {
  GenerateConfig& generate = config.generate;
  read_data(settings, Kind::generate, config);
  read_decoding(settings, "generate", 0, config.sampling);
  settings.read("generate.samples", generate.samples, 1, 4096);
  settings.read("generate.batch_size", generate.batch_size, 1, 4096);
  settings.read("generate.shards", generate.shards, 1, kMaxBatch);
  settings.read("generate.shard", generate.shard, 0, generate.shards - 1);
  read(settings, "roles.rollout", config.roles.rollout);
  read_batching(settings, generate.batch_size * generate.samples, config);
}

}  // namespace

ResolvedConfig read_config(RawConfig& given) {
  Settings& settings = given.settings;
  Config config;
  read(settings, config.model);
  const ModelDefaults defaults = model_source(config.model.name)->defaults();
  if (defaults.takes_toy_settings) {
    read_toy_size(settings, config.toy);
  } else {
    reject_toy_settings(settings, config.model.name);
  }
  if (given.generates()) read(settings, config.inference);
  choose_defaults(config, defaults, given.kind);
  std::string output_dir = config.output_dir;
  settings.read("output_dir", output_dir);
  config.output_dir = output_dir;
  settings.read("seed", config.seed, 0, std::numeric_limits<std::int64_t>::max());
  settings.read("seq_len", config.seq_len, 0, 1024 * kMaxTokens);
  if (defaults.takes_toy_settings) read(settings, config.toy.warm_up);
  if (defaults.takes_template_settings) read_template_settings(settings, config);
  read_job(settings, given.kind);
  if (given.kind == Kind::train) read_for_train(settings, config);
  if (given.kind == Kind::sft) read_for_sft(settings, config);
  if (given.kind == Kind::generate) read_for_generate(settings, config);
  settings.reject_unknown_keys();
  check_together(settings, config);

  auto values = settings.values();
  std::erase_if(values, [](const auto& entry) {
    return is_of_job(entry.first) || is_at(entry.first, "search");
  });
  return {config, settings.resolved([&](const std::string& key) { return values.contains(key); }),
          values};
}

ResolvedConfig read_config(const std::vector<std::string>& arguments, Kind kind) {
  RawConfig given(arguments, kind);
  given.settings.drop("search");
  ResolvedConfig resolved = read_config(given);
  for (const std::string& note : given.notes) report(note);
  return resolved;
}

}  // namespace rlrun::rl
