#include "rl/tasks/prompts.hpp"

#include <boost/algorithm/string/trim.hpp>
#include <fmt/format.h>

#include "rl/json.hpp"
#include "rl/model/helper.hpp"
#include "rl/seeds.hpp"
#include "rl/tasks/reverse_digits.hpp"

namespace rlrun::rl {
namespace {

/// GSM8K's answers are worked solutions that end in "#### 42".
std::string result_in(const std::string& answer) {
  const std::size_t mark = answer.rfind("#### ");
  const bool is_last_line = mark != std::string::npos &&
                            boost::trim_copy(answer.substr(mark)).find('\n') == std::string::npos;
  return is_last_line ? boost::trim_copy(answer.substr(mark + 4)) : answer;
}

class PromptReader {
 public:
  explicit PromptReader(const Config& config)
      : task_(config.task), imitates_(config.trainer.loss == Loss::supervised) {
    const std::string& id = config.sampling.env;
    compares_ = id == "exact-match" || id == "math-env" ||
                (id == "regex" &&
                 helper_.call({"rewards.has_group", {{"pattern", task_.pattern}}}).as_bool());
  }

  std::vector<Prompt> read(const std::string& name, const std::string& split) {
    const json::value rows = helper_.call({"prompts.read",
                                           {{"name", name},
                                            {"subset", task_.dataset_subset},
                                            {"split", split},
                                            {"prompt_key", task_.question_key},
                                            {"answer_key", task_.answer_key},
                                            {"needs_answer", compares_ || imitates_}},
                                           kDownloadLimit});
    std::vector<Prompt> prompts;
    for (const json::value& row : rows.as_array()) {
      Prompt& prompt = prompts.emplace_back(Prompt{std::string(row.at("text").as_string()),
                                                   std::string(row.at("answer").as_string())});
      if (compares_) prompt.answer = result_in(prompt.answer);
      for (const json::value& message : row.at("messages").as_array()) {
        prompt.messages.push_back({std::string(message.at("role").as_string()),
                                   std::string(message.at("content").as_string())});
      }
    }
    return prompts;
  }

 private:
  const TaskConfig& task_;
  bool imitates_;
  Helper helper_;
  bool compares_;  ///< The reward compares the policy's result with the answer.
};

}  // namespace

Dataset load_prompts(const Config& config) {
  const TaskConfig& task = config.task;
  if (config.sampling.env == SamplingConfig{}.env) return reverse_digits(config.seed);
  if (task.dataset_name.empty()) {
    throw Error(fmt::format("the environment '{}' needs orchestrator.env[0].args.dataset_name",
                            config.sampling.env));
  }
  PromptReader reader(config);
  Dataset data{reader.read(task.dataset_name, task.dataset_split)};
  const std::uint64_t seed = seed_for(config.seed, Purpose::split);
  if (!task.eval_dataset_name.empty() || !task.eval_split.empty()) {
    if (task.eval_dataset_name.empty() && std::filesystem::is_regular_file(task.dataset_name)) {
      throw Error(
          fmt::format("{} is one file, which has no eval_split; set eval_dataset_name or held_out",
                      task.dataset_name));
    }
    data.held_out = shuffled(
        reader.read(task.eval_dataset_name.empty() ? task.dataset_name : task.eval_dataset_name,
                    task.eval_split.empty() ? "test" : task.eval_split),
        seed);
    if (task.held_out > 0 && task.held_out < std::ssize(data.held_out))
      data.held_out.resize(task.held_out);
  } else if (task.held_out > 0) {
    if (task.held_out >= std::ssize(data.training)) {
      throw Error(
          fmt::format("held_out is {}, which leaves none of the {} prompts of {} to train on",
                      task.held_out, data.training.size(), task.dataset_name));
    }
    data.training = shuffled(std::move(data.training), seed);
    data.held_out.assign(data.training.end() - task.held_out, data.training.end());
    data.training.resize(data.training.size() - data.held_out.size());
  }
  return data;
}

}  // namespace rlrun::rl
