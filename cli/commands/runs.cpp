#include "cli/commands/runs.hpp"

#include <rlrun/errors.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstring>
#include <set>

#include "base/log.hpp"
#include "base/os/files.hpp"
#include "base/text.hpp"
#include "base/toml/settings.hpp"
#include "cli/inspect/json_lines.hpp"
#include "cli/output/print.hpp"
#include "cli/output/table.hpp"

namespace rlrun::cli {
namespace {

namespace fs = std::filesystem;

using Cells = std::map<std::string, std::string>;

constexpr int kDeepestRun = 4;
constexpr std::size_t kWidestSetting = 40;
const Row kRunColumns{"run",       "state",    "step",  "reward_mean", "eval_accuracy", "loss",
                      "eval_loss", "restarts", "hours", "gpu_hours",   "commit"};

void find_runs(const fs::path& folder, int depth, std::vector<fs::path>& runs) {
  std::error_code unreadable;
  if (exists(folder / "metrics.jsonl", unreadable)) return runs.push_back(folder);
  if (depth == kDeepestRun) return;
  std::vector<fs::path> inner(fs::directory_iterator(folder, unreadable), {});
  // Sort in version order, so that trial 10 comes after trial 9.
  std::ranges::sort(inner, [](const fs::path& one, const fs::path& other) {
    return strverscmp(one.c_str(), other.c_str()) < 0;
  });
  for (const fs::path& each : inner) find_runs(each, depth + 1, runs);
}

void add_figures(const boost::json::object& figures, Cells& cells) {
  for (const auto& [name, value] : figures) {
    if (value.is_number())
      cells[name] =
          name == "step" ? serialize(value) : fmt::format("{:.4g}", value.to_number<double>());
  }
}

Cells results_of(const fs::path& folder) {
  Cells cells{{"run", folder.lexically_normal()},
              {"state", exists(folder / "final") ? "finished" : "unfinished"}};
  const json::array metrics = read_json_lines(folder / "metrics.jsonl").objects;
  for (const auto& row : metrics) add_figures(row.as_object(), cells);
  const json::array events = read_json_lines(folder / "events.jsonl").objects;
  cells["restarts"] = std::to_string(std::ranges::count_if(events, [](const auto& event) {
    const auto* kind = event.as_object().if_contains("kind");
    return kind != nullptr && *kind == "restart";
  }));
  if (exists(folder / "usage.json")) {
    boost::json::error_code damage;
    const auto usage = boost::json::parse(read_file(folder / "usage.json"), damage);
    if (usage.is_object()) add_figures(usage.get_object(), cells);
  }
  if (exists(folder / "configs/commit.txt")) {
    const std::string commit = headline(read_file(folder / "configs/commit.txt"));
    if (!commit.empty())
      cells["commit"] = commit.substr(0, 8) + (commit.ends_with("-dirty") ? "-dirty" : "");
  }
  return cells;
}

Cells settings_of(const fs::path& folder) try {
  Settings settings;
  settings.merge_file(folder / "configs/run.toml");
  settings.drop("output_dir");
  Cells cells;
  for (const std::string& key : settings.keys_at(""))
    cells[key] = fmt::format("{}", fmt::join(settings.literals_of(key), ","));
  return cells;
} catch (const Error& error) {
  report(error.what());
  return {};
}

/// Returns the keys for which two runs have different values.
std::set<std::string> differing_keys(const std::vector<Cells>& all) {
  Cells first;
  std::set<std::string> keys;
  for (const Cells& settings : all) {
    for (const auto& [key, value] : settings) {
      if (first.try_emplace(key, value).first->second != value) keys.insert(key);
    }
  }
  return keys;
}

}  // namespace

void print_runs(const std::vector<std::string>& folders) {
  std::vector<fs::path> runs;
  for (const std::string& folder : folders) {
    const std::size_t before = runs.size();
    if (!fs::is_directory(folder)) throw Error(fmt::format("{} is not a folder", folder));
    find_runs(folder, 0, runs);
    if (runs.size() == before)
      throw Error(fmt::format("{} holds no run: nothing in it has a metrics.jsonl", folder));
  }
  std::vector<Cells> results(runs.size());
  std::vector<Cells> settings(runs.size());
  std::ranges::transform(runs, results.begin(), results_of);
  std::ranges::transform(runs, settings.begin(), settings_of);

  std::vector<Row> rows(runs.size() + 1);
  const auto add_column = [&](const std::string& name, const std::vector<Cells>& from,
                              std::size_t widest) {
    if (std::ranges::none_of(from, [&](const Cells& cells) { return cells.contains(name); }))
      return;
    rows[0].push_back(name);
    for (std::size_t run = 0; run < runs.size(); ++run) {
      const std::string text = from[run].contains(name) ? from[run].at(name) : "-";
      rows[run + 1].push_back(text.size() > widest ? "..." + text.substr(text.size() - widest)
                                                   : text);
    }
  };
  for (const std::string& name : kRunColumns) add_column(name, results, std::string::npos);
  for (const std::string& key : differing_keys(settings)) add_column(key, settings, kWidestSetting);
  print(as_table(rows));
}

}  // namespace rlrun::cli
