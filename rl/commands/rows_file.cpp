#include "rl/commands/rows_file.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <fstream>

#include "base/failure.hpp"
#include "rl/json.hpp"
#include "rl/model/messages.hpp"

namespace rlrun::rl {
namespace {

constexpr int kRowsFormat = 1;

boost::json::object recipe_of(const ResolvedConfig& settings, const std::string& prompts) {
  boost::json::object recipe{{"format", kRowsFormat}, {"the prompts", prompts}};
  for (const auto& [key, value] : settings.values) {
    const bool is_free =
        key == "output_dir" || key == "data.name" || is_at(key, "roles") || is_at(key, "inference");
    if (!is_free) recipe[key] = value;
  }
  return recipe;
}

void check_recipe(const std::filesystem::path& path, const boost::json::object& now) {
  for (const auto& [key, was] : read_json_object(path)) {
    if (!now.contains(key) || now.at(key) == was) continue;
    throw Error(fmt::format(
        "cannot resume {}: you changed {}. Change that back, or start anew with another output_dir",
        path.parent_path().string(), std::string_view(key)));
  }
}

}  // namespace

RowsFile::RowsFile(const std::filesystem::path& folder, long first, const ResolvedConfig& settings,
                   const std::string& prompts)
    : path_(folder / kName), next_(first), file_(open_to_append(path_)) {
  const boost::json::object recipe = recipe_of(settings, prompts);
  if (file_size(path_) > 0) check_recipe(folder / "generate.json", recipe);
  replace_file(folder / "generate.json", boost::json::serialize(recipe) + "\n");
  keep_whole_rows();
}

void RowsFile::keep_whole_rows() {
  std::ifstream file(path_);
  std::size_t length = 0;
  long number = 1;
  for (std::string line; std::getline(file, line); length += line.size() + 1, ++number) {
    if (file.eof()) {
      check(ftruncate(file_.get(), static_cast<off_t>(length)), "cannot cut " + path_.string());
      return;
    }
    if (line.find_first_not_of(" \t\r") == std::string::npos) continue;
    boost::json::error_code error;
    const boost::json::value row = boost::json::parse(without_mark(line), error);
    const boost::json::value* index =
        row.is_object() ? row.get_object().if_contains("row") : nullptr;
    if (index == nullptr || *index != next_) {
      throw Error(fmt::format(
          "{}:{}: this should be row {}; remove the lines from there on, and they are made again",
          path_.string(), number, next_));
    }
    ++next_;
  }
}

void RowsFile::add(const Prompt& prompt, std::span<const Episode> answers) {
  boost::json::object row{{"row", next_++}, {"prompt", prompt.text}};
  if (!prompt.messages.empty()) row["prompt"] = json_of(prompt.messages);
  if (!prompt.answer.empty()) row["answer"] = prompt.answer;
  boost::json::array& completions = row["completions"].emplace_array();
  for (const Episode& answer : answers) {
    completions.push_back(boost::json::object{{"text", answer.turns.back().text},
                                              {"tokens", answer.policy_tokens()},
                                              {"truncated", answer.truncated}});
  }
  write_all(file_.get(), boost::json::serialize(row) + "\n", "cannot write " + path_.string());
}

void RowsFile::sync() const { check(fsync(file_.get()), "cannot write " + path_.string()); }

}  // namespace rlrun::rl
