#include "rl/commands/rows_file.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <fstream>

#include "base/failure.hpp"
#include "rl/common/json.hpp"
#include "rl/common/messages.hpp"

namespace rlrun::rl {
namespace {

/// Passes each complete line of a JSONL file to `take`, and returns those lines' total size in
/// bytes. The lines' "row" fields must count up from `next`, or this throws. `next` is incremented
/// after each line.
std::size_t read_rows(const std::filesystem::path& path, long& next,
                      const std::function<void(const std::string&)>& take) {
  std::ifstream file(path);
  std::size_t length = 0;
  long number = 1;
  for (std::string line; std::getline(file, line) && !file.eof();
       length += line.size() + 1, ++number) {
    if (line.find_first_not_of(" \t\r") == std::string::npos) continue;
    json::error_code error;
    const json::value row = json::parse(without_mark(line), error);
    const json::value* index = row.is_object() ? row.get_object().if_contains("row") : nullptr;
    if (index == nullptr || *index != next) {
      throw Error(fmt::format(
          "{}:{}: this should be row {}; remove the lines from there on, and they are made again",
          path.string(), number, next));
    }
    take(without_mark(line));
    ++next;
  }
  return length;
}

}  // namespace

RowsFile::RowsFile(const std::filesystem::path& folder, long first, const RowsRecipe& recipe)
    : path_(folder / kName), next_(first), file_(open_to_append(path_)) {
  recipe.check(folder);
  recipe.write(folder);
  const std::size_t whole = read_rows(path_, next_, [](const std::string& /*line*/) {});
  if (whole < file_size(path_)) {
    check(ftruncate(file_.get(), static_cast<off_t>(whole)), "cannot cut " + path_.string());
  }
}

void RowsFile::merge(const std::vector<std::filesystem::path>& shards, long count,
                     const RowsRecipe& recipe, const std::filesystem::path& folder) {
  Draft merged(folder / kName);
  long next = 0;
  for (const std::filesystem::path& shard : shards) {
    recipe.check(shard);
    read_rows(shard / kName, next, [&](const std::string& line) { merged.add(line + "\n"); });
  }
  if (next != count) {
    throw Error(
        fmt::format("the shards have only {} of {} rows; run the last one again", next, count));
  }
  recipe.write(folder);
  merged.replace_target();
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
