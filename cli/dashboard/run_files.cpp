#include "cli/dashboard/run_files.hpp"

#include <ranges>
#include <set>

#include "base/os/files.hpp"
#include "base/text.hpp"

namespace rlrun::cli {
namespace {

constexpr std::size_t kMaxPoints = 1000;
constexpr std::size_t kMaxEvents = 2000;
constexpr std::size_t kLogTailBytes = std::size_t{32} << 10U;
constexpr std::size_t kMaxLogFiles = 200;

/// Downsamples metrics `rows` by keeping every n-th row and the last. Rows with evaluation results
/// are rarer, so they are downsampled separately.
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

/// Returns the actor that wrote a log file: "rollout/0" for rollout-0.log.
std::string actor_of(const std::filesystem::path& log) {
  std::string name = log.stem();
  const std::size_t dash = name.rfind('-');
  if (dash != std::string::npos && parse_number<unsigned>(name.substr(dash + 1))) name[dash] = '/';
  return name;
}

}  // namespace

json::object read_run(const std::filesystem::path& folder, const ReadPart& read) {
  JsonLines metrics = read_json_lines(folder / "metrics.jsonl", read);
  JsonLines events = read_json_lines(folder / "events.jsonl", read);
  json::array& kept = events.objects;
  kept.erase(kept.begin(), kept.end() - std::min(kept.size(), kMaxEvents));
  json::object run{{"folder", folder.string()}, {"unread", metrics.unread + events.unread}};
  run["metrics"] = thinned(std::move(metrics.objects));
  run["events"] = std::move(kept);
  // search.json exists only in the output folder of a hyperparameter search (`rlrun tune`). Such a
  // folder may lack metrics.jsonl and events.jsonl, so their absence is then not an error.
  const json::array search = read_json_lines(folder / "search.json", read).objects;
  const std::string& problem = metrics.problem.empty() ? events.problem : metrics.problem;
  if (!search.empty()) {
    run["search"] = search.front();
  } else if (!problem.empty()) {
    run["problem"] = problem;
  }
  return run;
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
