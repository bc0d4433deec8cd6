#include "rl/config/read_task.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/http/http.hpp"
#include "rl/config/secrets.hpp"
#include "rl/model_source/model_source.hpp"

namespace rlrun::rl {
namespace {

constexpr std::array kEnvironments{"reverse-digits", "exact-match",  "regex",
                                   "math-env",       "reward-model", "http"};
constexpr const char* kMathsPrompt = "Reason step by step, and put your final answer in \\boxed{}.";

std::string key_of(const char* argument) {
  return fmt::format("orchestrator.env[0].args.{}", argument);
}

void check_verifier(const Settings& settings, const TaskConfig& task) {
  if (task.url.starts_with('/') == task.command.empty()) {
    settings.reject(key_of("url"),
                    "must be a path such as /score if there is a `command`, and else a whole URL");
  }
  try {
    http::check_url(task.command.empty() ? task.url : "http://HOST" + task.url);
  } catch (const Error& error) {
    settings.reject(key_of("url"), fmt::format("is wrong: {}", error.what()));
  }
}

}  // namespace

void read_task(Settings& settings, const std::string& id, TaskConfig& task) {
  if (std::ranges::find(kEnvironments, id) == kEnvironments.end()) {
    settings.reject("orchestrator.env[0].id", fmt::format("is '{}', but must be one of: {}", id,
                                                          fmt::join(kEnvironments, ", ")));
  }
  if (settings.has("orchestrator.env[1].id"))
    settings.reject("orchestrator.env[1].id", "is a second environment, and a run has one");
  std::string label;
  settings.read("orchestrator.env[0].name", label);

  const auto take = [&](const char* argument, auto& value, bool applies) {
    if (applies) return settings.read(key_of(argument), value);
    if (settings.has(key_of(argument)))
      settings.reject(key_of(argument), fmt::format("is not for the environment '{}'", id));
  };
  const auto need = [&](const char* argument, std::string& value, const char* owner) {
    take(argument, value, id == owner);
    if (id == owner && value.empty())
      settings.reject(key_of(argument), fmt::format("is needed for the environment '{}'", id));
  };
  const bool has_data = id != kEnvironments.front();
  if (id == "math-env") task.system_prompt = kMathsPrompt;
  take("dataset_name", task.dataset_name, has_data);
  take("dataset_subset", task.dataset_subset, has_data);
  take("dataset_split", task.dataset_split, has_data);
  take("eval_dataset_name", task.eval_dataset_name, has_data);
  take("eval_split", task.eval_split, has_data);
  take("question_key", task.question_key, has_data);
  take("answer_key", task.answer_key, has_data);
  take("system_prompt", task.system_prompt, true);
  if (has_data) settings.read(key_of("held_out"), task.held_out, 0, 1'000'000'000);
  need("pattern", task.pattern, "regex");
  need("model", task.reward_model, "reward-model");
  need("url", task.url, "http");
  take("command", task.command, id == "http");
  if (id != "http") return;
  read_url_with_secrets(settings, key_of("url"), task.url);
  read_with_secrets(settings, key_of("command"), task.command);
  check_verifier(settings, task);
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
    settings.read("data.held_out", task.held_out, 0, 1'000'000'000);
  }
  if (!task.dataset_name.empty()) {
    config.sampling.env = "none";
  } else if (kind == Kind::generate ||
             !model_source(config.model.name)->defaults().has_own_dataset) {
    settings.reject("data.name", "is needed: a file, a folder or a Hugging Face id");
  }
}

}  // namespace rlrun::rl
