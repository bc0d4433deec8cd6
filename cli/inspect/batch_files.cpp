#include "cli/inspect/batch_files.hpp"

#include <rlrun/errors.hpp>

#include <cmath>
#include <fstream>
#include <map>

#include "base/os/files.hpp"
#include "base/text.hpp"

namespace rlrun::cli {
namespace {

constexpr int kBatchFormat = 1;

}  // namespace

std::vector<BatchFileName> batch_files_of(const std::filesystem::path& folder) {
  std::map<std::pair<long, bool>, BatchFileName> found;
  for (const auto& path :
       files_matching(folder / "batches", "@(step|eval)_+([0-9])?(.thin).jsonl")) {
    const std::string name = path.filename();
    const BatchFileName file{name.starts_with("eval"),
                             parse_number<long>(name.substr(5, name.find('.') - 5)).value_or(0),
                             name.ends_with(".thin.jsonl"), path};
    // While a file is being thinned there are both, and the whole one comes first.
    found.try_emplace({file.step, file.is_evaluation}, file);
  }
  std::vector<BatchFileName> files;
  files.reserve(found.size());
  for (auto& [key, file] : found) files.push_back(std::move(file));
  return files;
}

void read_groups(const BatchFileName& file, const std::string& prompt_id,
                 const std::function<bool(json::object&)>& take) {
  // The id comes first in a line, so that the search for one prompt parses no other's.
  const std::string start = R"("prompt_id":")" + prompt_id;
  std::ifstream lines(file.path);
  for (std::string line; std::getline(lines, line);) {
    if (!prompt_id.empty() && line.substr(0, start.size() + 4).find(start) == std::string::npos)
      continue;
    json::error_code torn;
    json::value value = json::parse(without_mark(line), torn, {}, {.allow_invalid_utf8 = true});
    json::object* group = value.if_object();
    if (group == nullptr || !(*group)["format"].is_int64()) continue;
    if (group->at("format").get_int64() > kBatchFormat)
      throw Error(file.path.string() + " was written by a later release of rlrun");
    if ((*group)["episodes"].is_array() && !take(*group)) return;
  }
}

double reward_of(const json::value& episode) {
  const json::value& reward = episode.at("reward");
  return reward.is_number() ? reward.to_number<double>() : NAN;
}

}  // namespace rlrun::cli
