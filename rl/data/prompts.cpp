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
/// python/rlrun/_formats whose `read` function does the reading.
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
  PythonProcess::Call call{module + ".read",
                           {{"name", name},
                            {"subset", task.dataset_subset},
                            {"split", split},
                            {"prompt_key", task.question_key},
                            {"answer_key", task.answer_key},
                            {"use", use}},
                           kDownloadLimit};
  if (id == "python") call.arguments["keeps_row"] = true;
  if (id == "verifiers" || id == "reasoning-gym") {
    call.function = id == "verifiers" ? "environments.tasksets.read" : "environments.gym.read";
    call.arguments = {{"name", name}, {"options", task.options}, {"size", task.size}};
  }
  if (id == "reasoning-gym") call.arguments.insert({{"seed", settings.seed}, {"split", split}});
  call.arguments["into"] = file.path();
  helper.call(call);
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

PromptSets given_prompts(Dataset data, const DataSettings& settings) {
  if (data.training.empty()) throw Error("the dataset has no prompt to train on");
  PromptSets sets{PromptTable(std::move(data.training)), std::move(data.held_out)};
  sets.fingerprint = sets.training.fingerprint();
  count_overlap(sets, settings);
  return sets;
}

void require_dataset(const DataSettings& settings) {
  if (!settings.task.dataset_name.empty()) return;
  throw Error(fmt::format("the environment '{}' needs args.dataset_name", settings.env));
}

PromptSets load_environment(const DataSettings& settings) {
  const TaskConfig& task = settings.task;
  if (settings.env == SamplingConfig{}.env)
    return given_prompts(reverse_digits(settings.seed), settings);
  require_dataset(settings);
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

PromptSets load_evaluation_set(const DataSettings& settings, std::int64_t most) {
  if (settings.env == SamplingConfig{}.env)
    return {.held_out = reverse_digits(settings.seed).held_out};
  require_dataset(settings);
  const TaskConfig& task = settings.task;
  const PromptTable all = read_table(settings, task.dataset_name, task.dataset_split);
  std::vector<std::size_t> rows(std::min(all.size(), static_cast<std::size_t>(most)));
  std::iota(rows.begin(), rows.end(), 0);
  return {.held_out = all.select(std::move(rows)).to_vector()};
}

/// Notes the evaluated prompts of each source that another source trains on.
void count_overlap_across(PromptSets& sets) {
  for (std::size_t source = 0; source <= sets.others.size(); ++source) {
    PromptSets& set = source == 0 ? sets : sets.others[source - 1];
    for (std::size_t other = 0; other <= sets.others.size(); ++other) {
      if (other == source || set.held_out.empty()) continue;
      const std::size_t count = Overlap{}.count(set.held_out, sets.of(other).training);
      if (count == 0) continue;
      set.overlap = std::min(set.overlap + count, set.held_out.size());
      sets.notes.push_back(
          fmt::format("{} of the {} prompts that are evaluated as {} are trained on in {}", count,
                      set.held_out.size(), set.name, sets.of(other).name));
    }
  }
}

PromptSets with_other_sources(PromptSets sets, const DataSettings& settings) {
  sets.name = settings.task.name.empty() ? settings.task.dataset_name : settings.task.name;
  for (const SourceConfig& source : settings.more_sources) {
    const DataSettings own{source.task, source.sampling.env, false, settings.seed};
    PromptSets other = source.held_out_of    ? PromptSets()
                       : source.interval > 0 ? load_evaluation_set(own, source.most_examples)
                                             : load_environment(own);
    other.name = source.task.name;
    if (source.interval == 0) sets.fingerprint += "+" + other.fingerprint;
    for (const std::string& note : other.notes) sets.notes.push_back(other.name + ": " + note);
    sets.others.push_back(std::move(other));
  }
  count_overlap_across(sets);
  return sets;
}

}  // namespace

std::span<const Prompt> PromptSets::evaluated(const Config& config, std::size_t source) const {
  const SourceConfig set = config.source(source);
  if (set.interval == 0) return {};
  const std::span all(of(set.held_out_of.value_or(source)).held_out);
  return all.first(std::min(all.size(), static_cast<std::size_t>(set.most_examples)));
}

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
  return with_other_sources(given_prompts(std::move(data), settings), settings);
}

PromptSets load_prompts(const DataSettings& settings) {
  return with_other_sources(load_environment(settings), settings);
}

}  // namespace rlrun::rl
