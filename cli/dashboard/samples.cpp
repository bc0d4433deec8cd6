#include "cli/dashboard/samples.hpp"

#include "cli/inspect/batch_files.hpp"

namespace rlrun::cli {
namespace {

constexpr std::size_t kMaxListedPrompts = 2000;
constexpr std::size_t kMaxHistory = 200;
constexpr std::size_t kPreviewBytes = 160;

json::object name_of(const BatchFileName& file) {
  return {{"step", file.step}, {"evaluation", file.is_evaluation}, {"thinned", file.is_thinned}};
}

/// Leaves out the tokens, which are most of a group's bytes.
json::object for_page(json::object group, const BatchFileName& file) {
  for (json::value& episode : group.at("episodes").as_array()) {
    for (json::value& turn : episode.at("turns").as_array()) {
      turn.as_object().erase("tokens");
      turn.as_object().erase("logprobs");
    }
  }
  group["evaluation"] = file.is_evaluation;
  return group;
}

json::object summary_of(const json::object& group) {
  const json::array& episodes = group.at("episodes").as_array();
  double sum = 0;
  for (const json::value& episode : episodes) sum += reward_of(episode);
  return {{"env", group.at("env")},
          {"prompt", text_in(group, "prompt").substr(0, kPreviewBytes)},
          {"reward", sum / static_cast<double>(episodes.size())},
          {"dropped", group.contains("dropped")}};
}

json::array history_of(const std::vector<BatchFileName>& files, const std::string& prompt_id) {
  json::array kept;
  std::size_t every = 1;
  std::size_t count = 0;
  for (const BatchFileName& file : files) {
    read_groups(file, prompt_id, [&](json::object& group) {
      if (count++ % every == 0) kept.push_back(for_page(group, file));
      return false;
    });
    if (kept.size() <= kMaxHistory) continue;
    for (std::size_t index = 1; index < kept.size(); ++index) kept.erase(kept.begin() + index);
    every *= 2;
  }
  return kept;
}

}  // namespace

json::object samples_for(const std::filesystem::path& folder, const json::object& asked) {
  const std::vector<BatchFileName> files =
      folder.empty() ? std::vector<BatchFileName>() : batch_files_of(folder);
  if (asked.contains("history")) return {{"history", history_of(files, text_in(asked, "history"))}};
  json::array names;
  for (const BatchFileName& file : files) names.push_back(name_of(file));
  if (files.empty()) return {{"files", names}};

  const auto is_asked = [&](const BatchFileName& file) {
    if (!asked.contains("step")) return !file.is_evaluation;
    return asked.at("step") == file.step && asked.at("evaluation") == file.is_evaluation;
  };
  const auto found = std::find_if(files.rbegin(), files.rend(), is_asked);
  const BatchFileName& file = found == files.rend() ? files.back() : *found;
  const auto index = asked.contains("index") ? asked.at("index").to_number<std::size_t>() : 0;
  json::object answer{{"files", names}, {"file", name_of(file)}};
  json::array prompts;
  read_groups(file, "", [&](json::object& group) {
    if (prompts.empty() || prompts.size() == index) {
      answer["index"] = prompts.size();
      answer["group"] = for_page(group, file);
    }
    prompts.push_back(summary_of(group));
    return prompts.size() < kMaxListedPrompts;
  });
  answer["prompts"] = std::move(prompts);
  return answer;
}

}  // namespace rlrun::cli
