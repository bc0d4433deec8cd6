#include "rl/data/prompts.hpp"

#include <boost/algorithm/string/trim.hpp>
#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <numeric>

#include "rl/common/json.hpp"
#include "rl/common/seeds.hpp"
#include "rl/data/held_out.hpp"
#include "rl/data/reverse_digits.hpp"
#include "rl/python/python_process.hpp"

namespace rlrun::rl {
namespace {

/// Returns the final answer of a GSM8K-style worked solution, which ends in "#### 42". Any other
/// answer is returned unchanged.
std::string result_in(const std::string& answer) {
  const std::size_t mark = answer.rfind("#### ");
  const bool is_last_line = mark != std::string::npos &&
                            boost::trim_copy(answer.substr(mark)).find('\n') == std::string::npos;
  return is_last_line ? boost::trim_copy(answer.substr(mark + 4)) : answer;
}

/// Creates a temporary file and unlinks it, so that it cannot be left behind.
Fd make_temporary_file() {
  std::string path = std::filesystem::path(variable("TMPDIR").value_or("/tmp")) / "rlrun-XXXXXX";
  Fd file(check(mkostemp(path.data(), O_CLOEXEC), "cannot write " + path));
  unlink(path.c_str());
  return file;
}

Overlap overlap_for(const DataSettings& settings) { return {settings.is_supervised}; }

/// Reads one split of a dataset through a Python helper process. `module` names the module in
/// rl/python/helper whose `read` function does the reading.
PromptTable read_table(const DataSettings& settings, const std::string& name,
                       const std::string& split, const std::string& module = "prompts") {
  const TaskConfig& task = settings.task;
  const std::string& id = settings.env;
  PythonProcess helper;
  const bool compares =
      id == "exact-match" || id == "math-env" ||
      (id == "regex" && helper.call({"rewards.has_group", {{"pattern", task.pattern}}}).as_bool());
  const char* use = settings.is_supervised ? "imitate" : compares ? "compare" : "pass";
  Fd file = make_temporary_file();
  helper.call({module + ".read",
               {{"name", name},
                {"subset", task.dataset_subset},
                {"split", split},
                {"prompt_key", task.question_key},
                {"answer_key", task.answer_key},
                {"use", use},
                {"into", file.path()}},
               kDownloadLimit});
  PromptTable table(std::move(file), [compares](Prompt& prompt) {
    if (compares) prompt.answer = result_in(prompt.answer);
  });
  if (table.size() == 0) throw Error(name + " has no prompts");
  return table;
}

/// Returns the first `count` rows after a shuffle with the run's seed.
PromptTable in_seeded_order(const PromptTable& table, const DataSettings& settings,
                            std::size_t count) {
  std::vector<std::size_t> rows(table.size());
  std::iota(rows.begin(), rows.end(), 0);
  rows = shuffled(std::move(rows), seed_for(settings.seed, Purpose::split));
  rows.resize(std::min(count, rows.size()));
  return table.select(std::move(rows));
}

bool names_evaluation_set(const TaskConfig& task) {
  return !task.eval_dataset_name.empty() || !task.eval_split.empty();
}

std::string fingerprint_of_0_1(const DataSettings& settings) {
  const TaskConfig& task = settings.task;
  const PromptTable all =
      read_table(settings, task.dataset_name, task.dataset_split, "prompts_of_0_1");
  if (task.held_out == 0 || names_evaluation_set(task)) return all.fingerprint();
  return in_seeded_order(all, settings, all.size() - task.held_out).fingerprint();
}

void count_overlap(PromptSets& sets, const DataSettings& settings) {
  sets.overlap = overlap_for(settings).count(sets.held_out, sets.training);
  if (sets.overlap == 0) return;
  sets.notes.push_back(fmt::format("{} of the {} prompts that are evaluated are also trained on",
                                   sets.overlap, sets.held_out.size()));
}

void read_evaluation_set(PromptSets& sets, const DataSettings& settings) {
  const TaskConfig& task = settings.task;
  if (task.eval_dataset_name.empty() && std::filesystem::is_regular_file(task.dataset_name)) {
    throw Error(
        fmt::format("{} is one file, which has no eval_split; set eval_dataset_name or held_out",
                    task.dataset_name));
  }
  const std::string& name =
      task.eval_dataset_name.empty() ? task.dataset_name : task.eval_dataset_name;
  const PromptTable all =
      read_table(settings, name, task.eval_split.empty() ? "test" : task.eval_split);
  if (task.held_out > std::ssize(all)) {
    sets.notes.push_back(fmt::format("held_out is {}, but {} has only {} prompts to evaluate",
                                     task.held_out, name, all.size()));
  }
  sets.held_out =
      in_seeded_order(all, settings, task.held_out > 0 ? task.held_out : all.size()).to_vector();
  count_overlap(sets, settings);
}

void hold_out(PromptSets& sets, const DataSettings& settings) {
  const std::size_t rows = sets.training.size();
  sets.training = in_seeded_order(sets.training, settings, rows);
  sets.held_out = overlap_for(settings).hold_out(sets.training, settings.task.held_out);
  const std::size_t repeats = rows - sets.training.size() - sets.held_out.size();
  if (sets.training.size() == 0) {
    throw Error(
        fmt::format("held_out is {}, which leaves none of the {} {}prompts of {} to train on",
                    settings.task.held_out, sets.held_out.size(), repeats > 0 ? "different " : "",
                    settings.task.dataset_name));
  }
  if (repeats == 0) return;
  sets.notes.push_back(
      fmt::format("{} more rows have a held-out prompt, and are not trained on", repeats));
}

}  // namespace

bool PromptSets::are_known_as(const std::string& stored, bool is_of_0_1) const {
  try {
    return stored == fingerprint ||
           (is_of_0_1 && fingerprint_of_0_1 && stored == fingerprint_of_0_1());
  } catch (const Error&) {
    // Computing the dataset's fingerprint with rlrun 0.1's method failed. So the checkpoint's
    // fingerprint cannot have come from this dataset: report a mismatch.
    return false;
  }
}

PromptSets prompts_of(Dataset data, const DataSettings& settings) {
  if (data.training.empty()) throw Error("the dataset has no prompt to train on");
  PromptSets sets{PromptTable(std::move(data.training)), std::move(data.held_out)};
  sets.fingerprint = sets.training.fingerprint();
  count_overlap(sets, settings);
  return sets;
}

PromptSets load_prompts(const DataSettings& settings) {
  const TaskConfig& task = settings.task;
  if (settings.env == SamplingConfig{}.env)
    return prompts_of(reverse_digits(settings.seed), settings);
  if (task.dataset_name.empty()) {
    throw Error(fmt::format("the environment '{}' needs orchestrator.env[0].args.dataset_name",
                            settings.env));
  }
  PromptSets sets{read_table(settings, task.dataset_name, task.dataset_split)};
  sets.fingerprint = sets.training.fingerprint();
  sets.fingerprint_of_0_1 = [settings] { return fingerprint_of_0_1(settings); };
  if (names_evaluation_set(task)) {
    read_evaluation_set(sets, settings);
  } else if (task.held_out > 0) {
    hold_out(sets, settings);
  }
  return sets;
}

}  // namespace rlrun::rl
