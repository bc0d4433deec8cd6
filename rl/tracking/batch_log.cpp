#include "rl/tracking/batch_log.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <fstream>
#include <map>

#include "base/hash.hpp"
#include "rl/common/messages.hpp"

namespace rlrun::rl {
namespace {

namespace fs = std::filesystem;

constexpr int kBatchFormat = 1;
constexpr std::string_view kLineStart = R"({"prompt_id":")";
constexpr std::size_t kPromptIdLength = 12;
/// The number of groups of each source that a thinned file keeps.
constexpr std::size_t kThinGroups = 2;

std::string json_string(std::string_view text) { return json::serialize(json::string_view(text)); }

std::string number_text(double value) {
  return std::isfinite(value) ? fmt::format("{}", value) : "null";
}

std::string floats_text(const std::vector<float>& values) {
  const auto is_finite = [](float value) { return std::isfinite(value); };
  return std::ranges::all_of(values, is_finite) ? fmt::format("[{}]", fmt::join(values, ","))
                                                : "null";
}

std::string turn_text(const Turn& turn) {
  std::string text = "{";
  if (turn.from_policy) {
    text += fmt::format(R"("reply":{},"version":{},"logprobs":{})", json_string(turn.text),
                        turn.version, floats_text(turn.logprobs));
  } else {
    text += R"("messages":)" + json::serialize(json_of(messages_in({{turn}})));
  }
  if (turn.starts_over) text += R"(,"starts_over":true)";
  return text + fmt::format(R"(,"tokens":[{}]}})", fmt::join(turn.tokens, ","));
}

std::string episode_text(const Experience& group, std::size_t index) {
  const Episode& episode = group.samples.episodes[index];
  std::string text = R"({"reward":)" + number_text(group.rewards.at(index));
  if (index < group.advantages.size())
    text += R"(,"advantage":)" + number_text(group.advantages[index]);
  std::vector<std::string> figures;
  for (const auto& [name, value] : episode.figures)
    figures.push_back(json_string(name) + ":" + number_text(value));
  std::vector<std::string> turns(episode.turns.size());
  std::ranges::transform(episode.turns, turns.begin(), turn_text);
  return text + fmt::format(R"(,"truncated":{},"length":{},"figures":{{{}}},"turns":[{}]}})",
                            episode.truncated, episode.policy_tokens(), fmt::join(figures, ","),
                            fmt::join(turns, ","));
}

long step_in_name(const fs::path& file) {
  const std::string name = file.filename();
  return parse_number<long>(name.substr(5, name.find('.') - 5)).value_or(0);
}

/// Returns a file's groups with the lowest prompt ids of each source, without their tokens. So a
/// prompt that is kept at one step tends to be kept at the others.
std::string thinned(const fs::path& path) {
  std::map<std::string, std::map<std::string, json::value>> kept;
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    json::error_code torn;
    json::value group = json::parse(line, torn, {}, {.allow_invalid_utf8 = true});
    if (!group.is_object()) continue;
    auto& own = kept[json::serialize(group.at("env"))];
    own.try_emplace(json::serialize(group.at("prompt_id")), group);
    if (own.size() > kThinGroups) own.erase(std::prev(own.end()));
  }
  std::string text;
  for (auto& [source, groups] : kept) {
    for (auto& [id, group] : groups) {
      for (json::value& episode : group.at("episodes").as_array()) {
        for (json::value& turn : episode.at("turns").as_array()) {
          turn.as_object().erase("tokens");
          turn.as_object().erase("logprobs");
        }
      }
      text += json::serialize(group) + "\n";
    }
  }
  return text;
}

/// Unlike `replace_file`, it does not wait for the disk, which would slow down short steps.
void write_whole(const fs::path& path, const std::string& text) {
  const fs::path draft = path.parent_path() / ".draft";
  const std::string what = "cannot write " + path.string();
  write_all(
      Fd(check(open(draft.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666), what)).get(),
      text, what);
  fs::rename(draft, path);
}

}  // namespace

void BatchFile::add(const Experience& group, const std::string& dropped) {
  const Prompt& prompt = group.samples.prompt;
  const std::string name = json_string(config_.source(prompt.source).task.name);
  const std::string id = hex_sha256(name + json::serialize(json_of(prompt.as_messages())) +
                                    prompt.answer + prompt.columns);
  std::vector<std::string> episodes(group.samples.episodes.size());
  for (std::size_t index = 0; index < episodes.size(); ++index)
    episodes[index] = episode_text(group, index);
  text_ += fmt::format(
      R"({{"prompt_id":"{}","format":{},"step":{},"env":{},"prompt":{},"answer":{},{}"episodes":[{}]}})"
      "\n",
      id.substr(0, kPromptIdLength), kBatchFormat, step_, name, json_string(prompt.text),
      json_string(prompt.answer), dropped.empty() ? "" : fmt::format(R"("dropped":"{}",)", dropped),
      fmt::join(episodes, ","));
}

void BatchLog::add(BatchKind kind, const BatchFile& file) {
  if (file.text().empty()) return;
  make_folders(folder_);
  const fs::path path =
      folder_ /
      fmt::format("{}_{}.jsonl", kind == BatchKind::training ? "step" : "eval", file.step());
  write_whole(path, file.text());
  whole_.insert(std::ranges::upper_bound(whole_, file.step(), {}, &WholeFile::step),
                {file.step(), path, file.text().size()});
  bytes_ += file.text().size();
}

void BatchLog::cut(long step) {
  whole_.clear();
  bytes_ = 0;
  for (const fs::path& path : files_matching(folder_, kBatchFiles)) {
    // A crash of the machine may leave a file empty, or full of zeros.
    const std::string head = read_part(path, 0, kLineStart.size());
    if (!kLineStart.starts_with(head) && !head.starts_with('\0'))
      throw Error(path.string() + " is not this run's, and would be in its way; move it");
    if (step_in_name(path) > step) {
      fs::remove(path);
      continue;
    }
    bytes_ += file_size(path);
    if (!path.stem().has_extension()) whole_.push_back({step_in_name(path), path, file_size(path)});
  }
  std::ranges::stable_sort(whole_, {}, &WholeFile::step);
}

void BatchLog::thin(long checkpoint, double bytes) {
  for (; !whole_.empty() && whole_.front().step<checkpoint&& static_cast<double>(bytes_)> bytes;
       whole_.pop_front()) {
    const WholeFile& file = whole_.front();
    const std::string text = thinned(file.path);
    if (!text.empty()) replace_file(fs::path(file.path).replace_extension(".thin.jsonl"), text);
    fs::remove(file.path);
    bytes_ += text.size() - file.size;
  }
}

}  // namespace rlrun::rl
