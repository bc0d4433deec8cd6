#include "cli/inspect/batch_files.hpp"

#include <rlrun/errors.hpp>

#include <fcntl.h>
#include <fmt/format.h>

#include <cmath>
#include <map>

#include "base/os/files.hpp"
#include "base/text.hpp"

namespace rlrun::cli {
namespace {

constexpr int kBatchFormat = 1;
constexpr std::size_t kMaxGroupBytes = std::size_t{256} << 20U;

/// Calls `take` with each line until it returns false. A file that cannot be opened has no lines.
void read_batch_lines(const std::filesystem::path& path,
                      const std::function<bool(std::string_view)>& take) {
  const Fd file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) return;
  std::string text;
  for (std::size_t searched = 0; read_more(file.get(), text); searched = text.size()) {
    std::size_t begin = 0;
    for (std::size_t end = text.find('\n', searched); end != std::string::npos;
         end = text.find('\n', begin)) {
      if (!take(std::string_view(text).substr(begin, end - begin))) return;
      begin = end + 1;
    }
    text.erase(0, begin);
    if (text.size() > kMaxGroupBytes) {
      throw Error(fmt::format("{} has a line that is longer than the limit of {}", path.string(),
                              format_bytes(kMaxGroupBytes)));
    }
  }
  if (!text.empty()) take(text);
}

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
  read_batch_lines(file.path, [&](std::string_view line) {
    if (!prompt_id.empty() && line.substr(0, start.size() + 4).find(start) == std::string::npos)
      return true;
    json::error_code torn;
    json::value value =
        json::parse(without_mark(std::string(line)), torn, {}, {.allow_invalid_utf8 = true});
    json::object* group = value.if_object();
    if (group == nullptr || !(*group)["format"].is_int64()) return true;
    if (group->at("format").get_int64() > kBatchFormat)
      throw Error(file.path.string() + " was written by a later release of rlrun");
    try {
      return !(*group)["episodes"].is_array() || take(*group);
    } catch (const Error&) {
      throw;
    } catch (const std::exception&) {
      throw Error(fmt::format("{} has a line in which a key is missing or of the wrong type: {}",
                              file.path.string(), line.substr(0, start.size() + 40)));
    }
  });
}

double reward_of(const json::value& episode) {
  const json::value& reward = episode.at("reward");
  return reward.is_number() ? reward.to_number<double>() : NAN;
}

}  // namespace rlrun::cli
