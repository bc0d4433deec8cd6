#include "cli/commands/samples.hpp"

#include <rlrun/errors.hpp>

#include <boost/algorithm/string/replace.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>

#include "base/log.hpp"
#include "base/text.hpp"
#include "cli/inspect/batch_files.hpp"
#include "cli/output/print.hpp"

namespace rlrun::cli {
namespace {

constexpr std::size_t kUsualGroups = 3;

struct SamplesRequest {
  std::string folder;
  std::string steps;
  std::string env;
  std::string prompt_id;
  std::optional<double> min_reward;
  std::optional<double> max_reward;
  std::optional<long> limit;
  bool wants_evaluations = false;
  bool as_json = false;
};

std::vector<BatchFileName> chosen_files(const SamplesRequest& request) {
  std::vector<BatchFileName> files = batch_files_of(request.folder);
  if (files.empty()) {
    throw Error(
        fmt::format("{} has no samples yet; name the output_dir of `rlrun train`", request.folder));
  }
  const bool has_batches = !std::ranges::all_of(files, &BatchFileName::is_evaluation);
  if (request.prompt_id.empty() || request.wants_evaluations) {
    std::erase_if(files, [&](const BatchFileName& file) {
      return file.is_evaluation != (request.wants_evaluations || !has_batches);
    });
  }
  if (files.empty()) throw Error(request.folder + " has no evaluations");
  if (request.steps == "all" || (request.steps.empty() && !request.prompt_id.empty())) return files;
  if (request.steps.empty()) return {files.back()};
  const std::size_t colon = request.steps.find(':');
  const auto bound = [&](const std::string& text, long open) {
    if (const auto number = text.empty() ? open : parse_number<long>(text)) return *number;
    throw UsageError("--step takes a number, FIRST:LAST or all");
  };
  const long first = bound(request.steps.substr(0, colon), 0);
  const long last =
      colon == std::string::npos ? first : bound(request.steps.substr(colon + 1), LONG_MAX);
  const std::string range = fmt::format("from {} to {}", files.front().step, files.back().step);
  std::erase_if(files, [&](const auto& file) { return file.step < first || file.step > last; });
  if (files.empty())
    throw Error(fmt::format("step {} has no such samples; they go {}", request.steps, range));
  return files;
}

/// Indents a text's later lines, so that none of them can pass for a heading.
std::string labelled(const std::string& label, const std::string& text) {
  return fmt::format("    {:<11}{}\n", label + ": ",
                     boost::replace_all_copy(text, "\n", "\n" + std::string(15, ' ')));
}

std::string text_of_turn(const json::value& turn) {
  const json::object& fields = turn.as_object();
  if (fields.contains("reply")) return labelled("policy", text_in(turn, "reply"));
  std::string text = fields.contains("starts_over") ? "    (the history starts over)\n" : "";
  for (const json::value& message : turn.at("messages").as_array()) {
    const json::value& content = message.at("content");
    std::string said = content.is_string() ? text_in(message, "content")
                       : content.is_null() ? ""
                                           : json::serialize(content);
    if (const auto* calls = message.as_object().if_contains("tool_calls"))
      said += json::serialize(*calls);
    text += labelled(text_in(message, "role"), said);
  }
  return text;
}

std::string text_of_group(const json::object& group, const BatchFileName& file) {
  std::string text = fmt::format("{} {}  {}  prompt {}", file.is_evaluation ? "evaluation" : "step",
                                 file.step, text_in(group, "env"), text_in(group, "prompt_id"));
  if (group.contains("dropped")) text += "  dropped: " + text_in(group, "dropped");
  text += "\n";
  const json::array& episodes = group.at("episodes").as_array();
  const auto opening_of = [](const json::value& episode) {
    const json::array& turns = episode.at("turns").as_array();
    return turns.empty() ? "" : text_of_turn(turns.front());
  };
  const std::string shared = opening_of(episodes.front());
  text += shared;
  if (!text_in(group, "answer").empty()) text += labelled("answer", text_in(group, "answer"));
  for (const json::value& episode : episodes) {
    text += fmt::format("  reward {:.4g}", reward_of(episode));
    if (const auto* advantage = episode.as_object().if_contains("advantage");
        advantage != nullptr && advantage->is_number())
      text += fmt::format("  advantage {:+.3g}", advantage->to_number<double>());
    text += fmt::format("  tokens {}{}", episode.at("length").to_number<long>(),
                        episode.at("truncated").as_bool() ? "  truncated" : "");
    const json::object& figures = episode.at("figures").as_object();
    for (const auto& [name, value] : figures) {
      if (value.is_number() && (name != "retries" || value.to_number<double>() > 0))
        text += fmt::format("  {} {:.4g}", std::string(name), value.to_number<double>());
    }
    text += "\n";
    bool is_shown = opening_of(episode) == shared;
    for (const json::value& turn : episode.at("turns").as_array()) {
      if (!std::exchange(is_shown, false)) text += text_of_turn(turn);
    }
  }
  return text + "\n";
}

std::string lines_of_group(json::object group, const BatchFileName& file) {
  const json::array episodes = group.at("episodes").as_array();
  group.erase("episodes");
  group.erase("format");
  group["evaluation"] = file.is_evaluation;
  std::string text;
  for (const json::value& episode : episodes) {
    json::object line = group;
    line.insert(episode.as_object().begin(), episode.as_object().end());
    text += json_line(line);
  }
  return text;
}

void print_samples(const SamplesRequest& request) {
  const bool shows_all = request.as_json || !request.prompt_id.empty();
  if (request.limit.value_or(0) < 0) throw UsageError("--limit is negative; 0 shows all");
  std::size_t limit = request.limit.value_or(shows_all ? 0 : kUsualGroups);
  if (limit == 0) limit = SIZE_MAX;
  const auto is_left_out = [&](const json::value& episode) {
    const double reward = reward_of(episode);
    return (request.min_reward && !(reward >= *request.min_reward)) ||
           (request.max_reward && !(reward <= *request.max_reward));
  };
  std::size_t found = 0;
  std::size_t thinned = 0;
  std::set<std::string> names;
  for (const BatchFileName& file : chosen_files(request)) {
    if (found > limit) break;
    thinned += file.is_thinned ? 1 : 0;
    read_groups(file, request.prompt_id, [&](json::object& group) {
      names.insert(text_in(group, "env"));
      if (!request.env.empty() && text_in(group, "env") != request.env) return true;
      json::array& episodes = group.at("episodes").as_array();
      episodes.erase(std::remove_if(episodes.begin(), episodes.end(), is_left_out), episodes.end());
      if (!episodes.empty() && ++found <= limit)
        print(request.as_json ? lines_of_group(group, file) : text_of_group(group, file));
      return found <= limit;
    });
  }
  if (!request.env.empty() && !names.empty() && !names.contains(request.env)) {
    throw Error(fmt::format("these samples have no environment '{}'; they have: {}", request.env,
                            fmt::join(names, ", ")));
  }
  if (found == 0) report("no episode matches");
  if (found > limit && !request.limit) report("there are more prompts; --limit 0 shows all");
  if (thinned > 0)
    report(fmt::format("{} of these steps keep only some prompts; see samples_gb", thinned));
}

}  // namespace

void add_samples_command(Commands& commands) {
  const auto request = std::make_shared<SamplesRequest>();
  CLI::App* command = commands.add("samples", "Print what a run's model has said",
                                   [request] { print_samples(*request); });
  command->add_option("FOLDER", request->folder, "A run's output_dir")->required();
  command->add_option("--step", request->steps, "Which steps. Default: the last")
      ->type_name("N|FIRST:LAST|all");
  command->add_flag("--eval", request->wants_evaluations,
                    "Evaluations instead of training batches");
  command->add_option("--env", request->env, "Only this environment or evaluation set")
      ->type_name("NAME");
  command->add_option("--prompt", request->prompt_id, "Only this prompt, over all steps")
      ->type_name("ID");
  command
      ->add_option("--min-reward", request->min_reward, "Only episodes with at least this reward")
      ->type_name("X");
  command->add_option("--max-reward", request->max_reward, "Only episodes with at most this reward")
      ->type_name("X");
  command
      ->add_option("--limit", request->limit,
                   "The most prompts; 0 for all. Default: 3, or all with --json")
      ->type_name("N");
  command->add_flag("--json", request->as_json, "Print each episode as a line of JSON");
}

}  // namespace rlrun::cli
