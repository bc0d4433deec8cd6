#include "cli/dashboard/run_files.hpp"

#include <fmt/format.h>
#include <rlrun/errors.hpp>

#include <ranges>
#include <set>

#include "base/files.hpp"
#include "base/text.hpp"

namespace rlrun::cli {
namespace {

constexpr std::size_t kMaxRunFileBytes = std::size_t{256} << 20U;
constexpr std::size_t kMaxPoints = 1000;
constexpr std::size_t kMaxEvents = 2000;
constexpr std::size_t kLogTailBytes = std::size_t{32} << 10U;
constexpr std::size_t kMaxLogFiles = 200;

json::array read_objects(const std::filesystem::path& path, const ReadPart& read,
                         json::object& run) {
  std::string text;
  try {
    for (std::string part; !(part = read(path, text.size())).empty();) {
      text += part;
      if (text.size() > kMaxRunFileBytes) {
        throw Error(
            fmt::format("{} is longer than {}", path.string(), format_bytes(kMaxRunFileBytes)));
      }
    }
  } catch (const Error& error) {
    run.emplace("problem", error.what());
    return {};
  }
  if (text.starts_with("\xef\xbb\xbf")) text.erase(0, 3);
  json::array objects;
  for (const std::string_view line : split_lines(text)) {
    json::error_code error;
    json::value value = json::parse(line, error);
    // A last line without its end is still being written.
    const bool is_expected = line.end() == text.data() + text.size() ||
                             line.find_first_not_of(" \t") == std::string_view::npos;
    if (value.is_object())
      objects.push_back(std::move(value));
    else if (!is_expected)
      ++run["unread"].as_int64();
  }
  return objects;
}

/// Every so many of the rows, and the last. Evaluations are rarer, so they are thinned apart.
json::array thinned(json::array rows) {
  const auto is_evaluated = [](const json::value& row) {
    return row.as_object().contains("eval_accuracy") || row.as_object().contains("eval_loss");
  };
  const std::size_t every = rows.size() / kMaxPoints + 1;
  const std::size_t every_evaluation = std::ranges::count_if(rows, is_evaluated) / kMaxPoints + 1;
  json::array kept;
  for (std::size_t index = 0, evaluations = 0; index < rows.size(); ++index) {
    if ((is_evaluated(rows[index]) && evaluations++ % every_evaluation == 0) ||
        index % every == 0 || index + 1 == rows.size()) {
      kept.push_back(std::move(rows[index]));
    }
  }
  return kept;
}

/// rollout-0.log is rollout/0's.
std::string actor_of(const std::filesystem::path& log) {
  std::string name = log.stem();
  const std::size_t dash = name.rfind('-');
  if (dash != std::string::npos && parse_number<unsigned>(name.substr(dash + 1))) name[dash] = '/';
  return name;
}

}  // namespace

json::object read_run(const std::filesystem::path& folder, const ReadPart& read) {
  json::object run{{"folder", folder.string()}, {"unread", 0}};
  json::array metrics = thinned(read_objects(folder / "metrics.jsonl", read, run));
  json::array events = read_objects(folder / "events.jsonl", read, run);
  events.erase(events.begin(), events.end() - std::min(events.size(), kMaxEvents));
  run["metrics"] = std::move(metrics);
  run["events"] = std::move(events);
  // Only the folder of `rlrun tune` has this file, so its absence is no problem.
  json::object unheeded{{"unread", 0}};
  const json::array search = read_objects(folder / "search.json", read, unheeded);
  if (!search.empty()) {
    run["search"] = search.front();
    run.erase("problem");
  }
  return run;
}

json::object read_run(const std::filesystem::path& folder) {
  return read_run(folder, [](const std::filesystem::path& path, std::size_t offset) {
    return read_part(path, offset, std::size_t{2} << 20U);
  });
}

json::array read_run_logs(const std::filesystem::path& folder, const std::string& pattern) {
  std::set<std::filesystem::path> files;
  std::error_code absent;
  for (const std::filesystem::path& path :
       std::filesystem::directory_iterator(folder / "logs", absent)) {
    if (path.extension() == ".log" && (pattern.empty() || selects(pattern, actor_of(path)))) {
      files.insert(path);
    }
  }
  json::array lines;
  for (const std::filesystem::path& path : files | std::views::take(kMaxLogFiles)) {
    const std::size_t start = std::max(file_size(path), kLogTailBytes) - kLogTailBytes;
    const std::string text = read_part(path, start, kLogTailBytes);
    const auto all = split_lines(text);
    for (const std::string_view line : all | std::views::drop(start > 0 ? 1 : 0)) {
      lines.push_back(json::object{{"source", actor_of(path)},
                                   {"stream", line.starts_with("rlrun: ") ? "event" : "out"},
                                   {"text", printable(line)}});
    }
  }
  return lines;
}

}  // namespace rlrun::cli
