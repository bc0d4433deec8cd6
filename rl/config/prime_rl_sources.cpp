#include "rl/config/prime_rl_sources.hpp"

#include <fmt/format.h>

#include "rl/config/limits.hpp"
#include "rl/config/prime_rl_features.hpp"
#include "rl/config/read_sources.hpp"

namespace rlrun::rl {
namespace {

/// Returns a key's value without marking the key as read, or `usual` if it is absent.
std::string literal_or(const Settings& settings, const std::string& key, const std::string& usual) {
  const std::vector<std::string> given = settings.literals_of(key);
  return given.size() == 1 ? given.front() : usual;
}

void accept_group(Settings& settings, const std::string& table) {
  settings.rename(table + ".group_size", table + ".rollouts_per_example");
  settings.rename(table + ".sampling.max_completion_tokens", table + ".sampling.max_tokens");
}

/// Moves the list `from` to `to`, as tasksets of `verifiers`, and returns the tables.
std::vector<std::string> as_tasksets(Settings& settings, const std::string& from,
                                     const std::string& to, std::vector<std::string>& ignored) {
  const std::vector<std::string> given = tables_in(settings, from);
  if (given.empty()) return {};
  for (const std::string& key : settings.keys_at(to))
    settings.reject(key, fmt::format("cannot stand beside [[{}]]; use one of the two", from));
  for (const std::string& table : given) take_keys(settings, {table + ".serve"}, ignored);
  settings.rename(from, to);
  std::vector<std::string> tables = tables_in(settings, to);
  for (const std::string& table : tables) {
    settings.rename(table + ".env", table + ".args.env");
    settings.suggest(table + ".id=verifiers");
  }
  return tables;
}

void refuse_lacking_algorithm(const Settings& settings, const std::string& table) {
  const std::string type = literal_or(settings, table + ".type", "\"grpo\"");
  const std::map<std::string, const char*> lacking{
      {"\"opd\"", "on-policy distillation"},
      {"\"opsd\"", "on-policy self-distillation"},
      {"\"sft\"", "distillation from a teacher's rollouts"},
      {"\"echo\"", "loss on the environment's tokens (ECHO)"},
      {"\"rae\"", "multi-agent training"},
      {"\"hierarchical_grpo\"", "multi-agent training"}};
  if (lacking.contains(type))
    refuse_feature(settings, table + ".type", fmt::format("rlrun has no {}", lacking.at(type)));
}

void accept_algorithm(Settings& settings, const std::string& table) {
  refuse_lacking_algorithm(settings, table);
  if (drop_if(settings, table + ".type", {"\"max_rl\""}))
    settings.suggest("trainer.loss.advantage=max_rl");
  drop_if(settings, table + ".type", {"\"grpo\""});
  drop_if(settings, table + ".sampling.source", {"\"policy\""});
  const std::string penalty = table + ".length_penalty";
  drop_if(settings, penalty, {"\"None\""});
  if (settings.has_table(penalty)) {
    drop_if(settings, penalty + ".type", {"\"linear\""});
    for (const auto& [name, usual] :
         {std::pair{"output_tokens", 0.25}, {"input_tokens", 0.1}, {"turns", 0.1}}) {
      const std::string key = fmt::format("orchestrator.length_penalty.{}", name);
      settings.rename(fmt::format("{}.num_{}_weight", penalty, name), key);
      settings.suggest(fmt::format("{}={}", key, usual));
    }
  }
  for (const std::string& key : settings.keys_at(table))
    refuse_feature(settings, key, "of prime-rl's algorithms, rlrun has grpo and max_rl");
}

/// Returns whether the source drops the groups that have no advantage.
bool accept_curriculum(Settings& settings, const std::string& table) {
  drop_if(settings, table + ".sampler.type", {"\"standard\""});
  bool has_gate = false;
  for (const std::string& name : settings.names_in(table + ".gates")) {
    const std::string gate = fmt::format("{}.gates.{}.", table, name);
    has_gate = drop_if(settings, gate + "type", {"\"advantage_range\""}) || has_gate;
    for (const char* limit : {"reject_min", "reject_max"})
      drop_if(settings, gate + limit, {"0.0", "0"});
  }
  for (const std::string& key : settings.keys_at(table))
    refuse_feature(settings, key, "rlrun has no curriculum but dropping groups without advantage");
  return has_gate;
}

void accept_training(Settings& settings, const std::vector<std::string>& tables) {
  std::size_t gates = 0;
  for (const std::string& table : tables) {
    gates += accept_curriculum(settings, table + ".curriculum") ? 1 : 0;
    accept_group(settings, table);
    refuse_lacking_algorithm(settings, table + ".algo");
    for (const char* name : {".algo", ".sampling", ".rollouts_per_example"}) {
      for (const std::string& key : settings.keys_at(table + name)) {
        if (tables.size() > 1) {
          refuse_feature(settings, key,
                         "rlrun has one algorithm, sampling and group size for all environments");
        }
        const std::string shared = "orchestrator" + key.substr(table.size());
        settings.drop(shared);
        settings.rename(key, shared);
      }
    }
  }
  if (gates == 0) return;
  if (gates < tables.size())
    settings.reject("curriculum", "must be the same for all sources; rlrun has one for a run");
  settings.suggest("orchestrator.drop_uniform_groups=true");
}

void accept_loss(Settings& settings) {
  for (const char* type : {"\"ipo\"", "\"custom\""}) {
    if (literal_or(settings, "trainer.loss.type", "") != type) continue;
    refuse_feature(settings, "trainer.loss.type",
                   "rlrun has no IPO loss, and takes a loss of your own as trainer.loss.function");
  }
  if (drop_if(settings, "trainer.loss.type", {"\"default\""}))
    settings.assign("trainer.loss.type=dppo");
  settings.rename("trainer.loss.dppo_mask_low", "trainer.loss.clip");
  settings.rename("trainer.loss.dppo_mask_high", "trainer.loss.clip_high");
  settings.rename("trainer.loss.kl_tau", "trainer.loss.sampler_kl");
}

/// Translates the keys that mean something else in prime-rl's earlier files.
void accept_changed_meanings(Settings& settings) {
  settings.rename("trainer.model.seq_len", "trainer.micro_batch_tokens");
  if (drop_if(settings, "orchestrator.max_off_policy_steps", {"0"}))
    settings.suggest("max_staleness=0");
  settings.drop("orchestrator.max_off_policy_steps");
  if (literal_or(settings, "trainer.scheduler.type", "") == "\"linear\"") {
    refuse_feature(settings, "trainer.scheduler.type",
                   "rlrun has no schedule that decays only in the last steps");
  }
  if (literal_or(settings, "deployment.type", "") == "\"multi_node\"")
    settings.suggest("deployment.num_infer_nodes=1");
}

}  // namespace

void accept_sources(Settings& settings, Kind kind, std::vector<std::string>& ignored) {
  const std::string evaluation = kind == Kind::sft ? "eval" : "orchestrator.eval";
  accept_group(settings, evaluation);
  for (const std::string& table :
       as_tasksets(settings, evaluation + ".source", evaluation + ".env", ignored)) {
    take_keys(settings, {table + ".ratio"}, ignored);
    accept_group(settings, table);
    for (const char* key : {".sampling.extra_body", ".sampling.reasoning_effort"})
      refuse_feature(settings, table + key, "rlrun passes no extra fields to the server");
    settings.suggest(evaluation + ".sampling.temperature=1.0");
    settings.suggest(evaluation + ".interval=100");
  }
  settings.rename("orchestrator.train.sampling", "orchestrator.sampling");
  accept_group(settings, "orchestrator");
  const std::vector<std::string> tables =
      as_tasksets(settings, "orchestrator.train.source", "orchestrator.env", ignored);
  accept_training(settings, tables);
  accept_algorithm(settings, "orchestrator.algo");
  accept_loss(settings);
  if (!tables.empty()) accept_changed_meanings(settings);
}

void suggest_prime_rl_defaults(Settings& settings) {
  for (const char* usual :
       {"model.name=Qwen/Qwen3-0.6B", "seq_len=2048", "max_staleness=1",
        "orchestrator.batch_size=128", "orchestrator.sampling.temperature=1.0",
        "trainer.loss.type=dppo", "trainer.loss.kl=0", "trainer.optim.lr=1e-6",
        "trainer.optim.weight_decay=0.01", "trainer.optim.betas2=0.999",
        "trainer.optim.max_norm=1.0", "trainer.scheduler.type=constant", "trainer.backend=fsdp2",
        "trainer.model.optim_cpu_offload=true", "trainer.model.ac_offloading=true"}) {
    settings.suggest(usual);
  }
  settings.suggest(fmt::format("max_steps={}", kMaxSteps));
  for (const char* table : {"orchestrator", "orchestrator.eval"}) {
    settings.suggest(
        fmt::format("{}.sampling.max_tokens={}", table, literal_or(settings, "seq_len", "")));
  }
  const bool is_cosine = literal_or(settings, "trainer.scheduler.type", "") == "\"cosine\"";
  settings.suggest(fmt::format("trainer.scheduler.warmup_steps={}", is_cosine ? 10 : 0));
  if (literal_or(settings, "trainer.loss.type", "") == "\"dppo\"")
    settings.suggest("trainer.loss.clip_high=0.2");
  if (settings.has_table("wandb")) settings.suggest("wandb.project=prime-rl");
  if (settings.keys_at("deployment").empty()) settings.suggest("deployment.num_train_gpus=1");
}

}  // namespace rlrun::rl
