#include "rl/config/read_sources.hpp"

#include <fmt/format.h>

#include <set>

#include "rl/config/limits.hpp"
#include "rl/config/read_task.hpp"

namespace rlrun::rl {
namespace {

constexpr std::size_t kMaxSources = 256;
/// The data loader's cycle has a thousand places, and each environment needs one.
constexpr double kLeastShare = 0.001;

void read_limits(Settings& settings, const std::string& table, SamplingConfig& sampling) {
  settings.read(table + ".max_tokens", sampling.max_tokens, 1, kMaxTokens);
  settings.read(table + ".top_p", sampling.top_p, 0.01, 1);
  // vLLM's users write -1 for no limit.
  settings.read(table + ".top_k", sampling.top_k, -1, 1 << 30);
  sampling.top_k = std::max<std::int64_t>(sampling.top_k, 0);
  settings.read(table + ".min_p", sampling.min_p, 0, 1);
}

/// Reads the keys that `[orchestrator.eval]` has for all sets, and each set for itself.
/// `temperature` stays empty until a table sets it, since its default depends on the group's size.
void read_evaluation(Settings& settings, const std::string& table, SourceConfig& set,
                     std::optional<double>& temperature) {
  settings.read(table + ".interval", set.interval, 1, kMaxSteps);
  settings.read(table + ".rollouts_per_example", set.sampling.rollouts_per_example, 1, 4096);
  settings.read(table + ".num_examples", set.most_examples, -1, 1'000'000'000);
  if (set.most_examples == 0) settings.reject(table + ".num_examples", "is 0; -1 stands for all");
  read_limits(settings, table + ".sampling", set.sampling);
  const std::string key = table + ".sampling.temperature";
  if (settings.has(key)) settings.read(key, temperature.emplace(), 0, 100);
  if (temperature == 0 && set.sampling.rollouts_per_example > 1)
    settings.reject(key, "is 0, so all rollouts_per_example of an evaluation would be the same");
}

void add_evaluation_sets(Settings& settings, const std::string& table, Config& config,
                         std::size_t environments) {
  SourceConfig usual{.sampling = config.sampling, .interval = config.eval_interval};
  usual.sampling.rollouts_per_example = 1;
  std::optional<double> temperature;
  read_evaluation(settings, table, usual, temperature);
  config.eval_interval = usual.interval;
  const auto add = [&](SourceConfig set, std::optional<double> given) {
    const bool is_greedy = set.sampling.rollouts_per_example == 1;
    set.sampling.temperature = given.value_or(is_greedy ? 0 : config.sampling.temperature);
    config.more_sources.push_back(std::move(set));
  };
  for (std::size_t index = 0; index < environments; ++index) {
    SourceConfig set = usual;
    set.task = config.source(index).task;
    set.sampling.env = config.source(index).sampling.env;
    set.held_out_of = index;
    add(set, temperature);
  }
  for (const std::string& own : tables_in(settings, table + ".env")) {
    SourceConfig set = usual;
    std::optional<double> given = temperature;
    read_evaluation(settings, own, set, given);
    if (!settings.has(own + ".id")) settings.reject(own + ".id", "is needed");
    read_task(settings, own, set);
    add(set, given);
  }
}

void check_names(const Settings& settings, const std::vector<std::string>& tables,
                 const std::vector<TaskConfig>& tasks, std::set<std::string> taken = {}) {
  for (std::size_t index = 0; index < tables.size(); ++index) {
    if (taken.insert(tasks[index].name).second) continue;
    settings.reject(
        tables[index] + ".name",
        fmt::format("must be set to a name of its own, since '{}' is taken", tasks[index].name));
  }
}

/// Throws for a source that needs a reward model or a verifier other than the first environment's.
void check_shared_judges(const Settings& settings, const std::string& table, const TaskConfig& task,
                         const TaskConfig& first) {
  if (!task.reward_model.empty() && task.reward_model != first.reward_model)
    settings.reject(table + ".args.model", "must be the first environment's, since a run has one");
  if (!task.command.empty() && task.command != first.command)
    settings.reject(table + ".args.command",
                    "must be the first environment's, since a run has one");
}

void check_evaluation_sets(const Settings& settings, const std::string& table,
                           const Config& config) {
  const std::vector<std::string> tables = tables_in(settings, table + ".env");
  std::vector<TaskConfig> tasks;
  std::set<std::string> taken;
  for (const SourceConfig& set : config.more_sources) {
    const TaskConfig& task = set.task;
    if (set.interval > 0 && !set.held_out_of) {
      check_shared_judges(settings, tables[tasks.size()], task, config.task);
      tasks.push_back(task);
    } else if (task.held_out > 0 || !(task.eval_dataset_name + task.eval_split).empty()) {
      taken.insert(task.name);
    }
  }
  check_names(settings, tables, tasks, taken);
}

std::size_t read_environments(Settings& settings, Config& config) {
  std::vector<std::string> tables = tables_in(settings, "orchestrator.env");
  if (tables.empty()) tables = {"orchestrator.env[0]"};
  std::vector<SourceConfig> sources(tables.size(), {.sampling = config.sampling});
  std::vector<TaskConfig> tasks;
  double total = 0;
  for (const std::string& table : tables) {
    SourceConfig& source = sources[tasks.size()];
    if (!tasks.empty() && !settings.has(table + ".id")) settings.reject(table + ".id", "is needed");
    read_task(settings, table, source);
    settings.read(table + ".ratio", source.task.ratio, 0, 1e9);
    check_shared_judges(settings, table, source.task, sources.front().task);
    tasks.push_back(source.task);
    total += source.task.ratio;
  }
  check_names(settings, tables, tasks);
  for (std::size_t index = 0; index < tasks.size(); ++index) {
    if (tasks[index].ratio > 0 && tasks[index].ratio >= kLeastShare * total) continue;
    settings.reject(tables[index] + ".ratio", "must be at least a thousandth of the ratios' sum");
  }
  config.task = sources.front().task;
  config.sampling = sources.front().sampling;
  config.more_sources.assign(sources.begin() + 1, sources.end());
  return sources.size();
}

}  // namespace

std::vector<std::string> tables_in(const Settings& settings, const std::string& path) {
  for (const std::string& key : settings.keys_at(path)) {
    if (key.starts_with(path + "[")) continue;
    settings.reject(key, fmt::format("must be in a table of a list; write [[{}]]", path));
  }
  std::vector<std::string> tables;
  while (!settings.keys_at(fmt::format("{}[{}]", path, tables.size())).empty()) {
    tables.push_back(fmt::format("{}[{}]", path, tables.size()));
    if (tables.size() > kMaxSources)
      settings.reject(path, fmt::format("has more tables than the limit of {}", kMaxSources));
  }
  return tables;
}

void read_decoding(Settings& settings, const std::string& table, double coldest,
                   SamplingConfig& sampling) {
  read_limits(settings, table, sampling);
  settings.read(table + ".temperature", sampling.temperature, coldest, 100);
  settings.read(table + ".stop_tokens", sampling.stop_tokens);
}

void read_orchestrator(Settings& settings, Config& config) {
  SamplingConfig& sampling = config.sampling;
  settings.read("orchestrator.batch_size", sampling.batch_size, 1, kMaxBatch);
  settings.read("orchestrator.rollouts_per_example", sampling.rollouts_per_example, 1, kMaxBatch);
  settings.read("orchestrator.oversampling_factor", sampling.oversampling_factor, 1, 2);
  settings.read("orchestrator.shuffle_rewards", sampling.shuffle_rewards);
  read_decoding(settings, "orchestrator.sampling", 0.01, sampling);
  settings.read("orchestrator.drop_uniform_groups", sampling.drop_uniform_groups);
  settings.read("orchestrator.overlong_buffer", sampling.overlong_buffer, 0, sampling.max_tokens);
  settings.read("orchestrator.overlong_penalty", sampling.overlong_penalty, 0, 1e6);
  LengthPenalty& penalty = sampling.length_penalty;
  settings.read("orchestrator.length_penalty.output_tokens", penalty.output_tokens, 0, 1e6);
  settings.read("orchestrator.length_penalty.input_tokens", penalty.input_tokens, 0, 1e6);
  settings.read("orchestrator.length_penalty.turns", penalty.turns, 0, 1e6);
  add_evaluation_sets(settings, "orchestrator.eval", config, read_environments(settings, config));
  check_evaluation_sets(settings, "orchestrator.eval", config);
}

void read_sft_evaluation(Settings& settings, Config& config) {
  if (settings.keys_at("eval.env").empty())
    return settings.read("eval.interval", config.eval_interval, 1, kMaxSteps);
  add_evaluation_sets(settings, "eval", config, 0);
  check_evaluation_sets(settings, "eval", config);
}

}  // namespace rlrun::rl
