#include "rl/config/read_task.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/http/http.hpp"
#include "base/text.hpp"
#include "rl/config/secrets.hpp"
#include "rl/model_source/model_source.hpp"

namespace rlrun::rl {
namespace {

constexpr std::array kEnvironments{"reverse-digits", "exact-match",  "regex",
                                   "math-env",       "reward-model", "http",
                                   "python",         "verifiers",    "reasoning-gym"};
constexpr const char* kMathsPrompt = "Reason step by step, and put your final answer in \\boxed{}.";
constexpr const char* kGymPrompt = "Put your final answer between <answer> and </answer>.";
constexpr std::int64_t kMaxRows = 1'000'000'000;

void check_function(const Settings& settings, const std::string& key, const std::string& target) {
  const std::size_t colon = target.rfind(':');
  if (colon == 0 || colon == std::string::npos || colon + 1 == target.size()) {
    settings.reject(key, fmt::format("has '{}', but a function is named as FILE.py:NAME or "
                                     "MODULE:NAME",
                                     target));
  }
}

/// Reads the `args` table of one source.
class Arguments {
 public:
  Arguments(Settings& settings, const std::string& table, SourceConfig& source)
      : settings_(settings),
        prefix_(table + ".args."),
        id_(source.sampling.env),
        task_(source.task),
        is_evaluated_(source.interval > 0) {}

  void read() {
    read_prompts();
    need("pattern", task_.pattern, "regex");
    need("model", task_.reward_model, "reward-model");
    need("url", task_.url, "http");
    take("command", task_.command, id_ == "http");
    if (id_ == "http") read_verifier();
    read_functions();
  }

 private:
  [[nodiscard]] bool admits(const char* name, bool applies) const {
    for (const std::string& key : applies ? std::vector<std::string>() : keys_of(name)) {
      settings_.reject(key, fmt::format("is not for the {} '{}'",
                                        is_evaluated_ ? "evaluation set" : "environment", id_));
    }
    return applies;
  }

  [[nodiscard]] std::vector<std::string> keys_of(const char* name) const {
    return settings_.keys_at(prefix_ + name);
  }

  template <class Value, class... Limits>
  void take(const char* name, Value& value, bool applies, Limits... limits) {
    if (admits(name, applies)) settings_.read(prefix_ + name, value, limits...);
  }

  void need(const char* name, std::string& value, const char* owner) {
    take(name, value, id_ == owner);
    if (id_ == owner && value.empty())
      settings_.reject(prefix_ + name, fmt::format("is needed for the environment '{}'", id_));
  }

  void read_prompts() {
    const bool is_packaged = id_ == "verifiers" || id_ == "reasoning-gym";
    const bool has_table = id_ != kEnvironments.front() && !is_packaged;
    if (id_ == "math-env") task_.system_prompt = kMathsPrompt;
    if (id_ == "reasoning-gym") task_.system_prompt = kGymPrompt;
    if (is_evaluated_) task_.dataset_split = "test";
    take("dataset_name", task_.dataset_name, has_table);
    take("dataset_subset", task_.dataset_subset, has_table);
    take("dataset_split", task_.dataset_split, has_table);
    take("eval_dataset_name", task_.eval_dataset_name, has_table && !is_evaluated_);
    take("eval_split", task_.eval_split, has_table && !is_evaluated_);
    take("question_key", task_.question_key, has_table);
    take("answer_key", task_.answer_key, has_table);
    take("system_prompt", task_.system_prompt, id_ != "verifiers");
    take("held_out", task_.held_out, (has_table || is_packaged) && !is_evaluated_, 0, kMaxRows);
    if (is_evaluated_) task_.size = 100;
    take("size", task_.size, is_packaged, 1, 10'000'000);
    need("task", task_.dataset_name, "reasoning-gym");
    if (admits("options", id_ == "reasoning-gym"))
      task_.options = read_json_without_secrets(settings_, prefix_ + "options");
    if (!admits("env", id_ == "verifiers")) return;
    task_.options = read_json_without_secrets(settings_, prefix_ + "env");
    if (!settings_.has(prefix_ + "env.taskset.id"))
      settings_.reject(prefix_ + "env.taskset.id", "is needed for the environment 'verifiers'");
    settings_.read(prefix_ + "env.taskset.id", task_.dataset_name);
  }

  void read_verifier() {
    const std::string url = prefix_ + "url";
    read_url_with_secrets(settings_, url, task_.url);
    read_with_secrets(settings_, prefix_ + "command", task_.command);
    if (task_.url.starts_with('/') == task_.command.empty()) {
      settings_.reject(
          url, "must be a path such as /score if there is a `command`, and else a whole URL");
    }
    try {
      http::check_url(task_.command.empty() ? task_.url : "http://HOST" + task_.url);
    } catch (const Error& error) {
      settings_.reject(url, fmt::format("is wrong: {}", error.what()));
    }
  }

  void read_functions() {
    if (admits("environment", id_ != "verifiers"))
      read_function(settings_, prefix_ + "environment", task_.environment);
    if (admits("reward", id_ == "python")) read_rewards();
    const bool is_played = !task_.environment.empty() || id_ == "verifiers";
    const bool is_python = is_played || id_ == "python";
    take("max_turns", task_.max_turns, is_played, 1, 100'000);
    take("retries", task_.retries, is_python, 0, 100);
    take("try_first", task_.is_tried_first, is_python);
  }

  void read_rewards() {
    const std::string rewards = prefix_ + "reward";
    const std::string weights = prefix_ + "reward_weights";
    if (settings_.has(rewards + "s"))
      settings_.reject(rewards + "s", "is spelt `reward`, also for a list");
    settings_.read(rewards, task_.rewards);
    for (const std::string& target : task_.rewards) check_function(settings_, rewards, target);
    if (task_.rewards.empty() && task_.environment.empty())
      settings_.reject(rewards, "is needed, or an `environment` that returns the reward");
    for (const std::string& literal : settings_.read_literals(weights)) {
      const auto weight = parse_number<double>(literal);
      if (!weight || !std::isfinite(*weight))
        settings_.reject(weights, "must be a list of numbers");
      task_.reward_weights.push_back(*weight);
    }
    if (!settings_.has(weights)) task_.reward_weights.assign(task_.rewards.size(), 1);
    if (task_.reward_weights.size() != task_.rewards.size()) {
      settings_.reject(weights, fmt::format("must have a number for each of the {} rewards",
                                            task_.rewards.size()));
    }
  }

  Settings& settings_;
  std::string prefix_;
  const std::string& id_;
  TaskConfig& task_;
  bool is_evaluated_;
};

}  // namespace

void read_function(Settings& settings, const std::string& key, std::string& target) {
  settings.read(key, target);
  if (!target.empty()) check_function(settings, key, target);
}

void read_task(Settings& settings, const std::string& table, SourceConfig& source) {
  std::string& id = source.sampling.env;
  settings.read(table + ".id", id);
  if (std::ranges::find(kEnvironments, id) == kEnvironments.end()) {
    settings.reject(table + ".id", fmt::format("is '{}', but must be one of: {}", id,
                                               fmt::join(kEnvironments, ", ")));
  }
  TaskConfig& task = source.task;
  settings.read(table + ".name", task.name);
  Arguments(settings, table, source).read();
  if (task.name.empty()) task.name = std::filesystem::path(task.dataset_name).stem();
  if (task.name.empty()) task.name = id;
}

void read_data(Settings& settings, Kind kind, Config& config) {
  TaskConfig& task = config.task;
  settings.read("data.name", task.dataset_name);
  settings.read("data.subset", task.dataset_subset);
  settings.read("data.split", task.dataset_split);
  settings.read("data.prompt_key", task.question_key);
  settings.read("data.completion_key", task.answer_key);
  settings.read("data.system_prompt", task.system_prompt);
  if (kind == Kind::sft) {
    settings.read("data.eval_name", task.eval_dataset_name);
    settings.read("data.eval_split", task.eval_split);
    settings.read("data.held_out", task.held_out, 0, kMaxRows);
  }
  if (!task.dataset_name.empty()) {
    config.sampling.env = "none";
  } else if (kind == Kind::generate ||
             !model_source(config.model.name)->defaults().has_own_dataset) {
    settings.reject("data.name", "is needed: a file, a folder or a Hugging Face id");
  }
}

}  // namespace rlrun::rl
