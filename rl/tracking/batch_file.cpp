#include "rl/tracking/batch_file.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <fstream>
#include <map>

#include "base/hash.hpp"
#include "base/text.hpp"
#include "rl/common/messages.hpp"

namespace rlrun::rl {
namespace {

constexpr int kBatchFormat = 1;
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

std::string figures_text(const Metrics& figures) {
  std::vector<std::string> pairs;
  for (const auto& [name, value] : figures)
    pairs.push_back(json_string(name) + ":" + number_text(value));
  return fmt::format("{{{}}}", fmt::join(pairs, ","));
}

std::string turn_text(const Turn& turn) {
  std::string text = "{";
  if (turn.from_policy) {
    text += fmt::format(R"("reply":{},"version":{},"logprobs":{})", json_string(turn.text),
                        turn.version, floats_text(turn.logprobs));
    std::vector<std::string> changes;
    changes.reserve(turn.version_changes.size());
    for (const auto& [first_token, version] : turn.version_changes)
      changes.push_back(fmt::format("[{},{}]", first_token, version));
    if (!changes.empty())
      text += fmt::format(R"(,"version_changes":[{}])", fmt::join(changes, ","));
  } else {
    text += R"("messages":)" + json::serialize(json_of(messages_in({{turn}})));
  }
  if (!turn.template_arguments.empty())
    text += R"(,"template_arguments":)" + json_string(turn.template_arguments);
  if (turn.starts_over) text += R"(,"starts_over":true)";
  return text + fmt::format(R"(,"tokens":[{}]}})", fmt::join(turn.tokens, ","));
}

std::string episode_text(const Experience& group, std::size_t index, bool has_critic) {
  const Episode& episode = group.samples.episodes[index];
  std::string text = R"({"reward":)" + number_text(group.rewards.at(index));
  if (!has_critic && index < group.advantages.size())
    text += R"(,"advantage":)" + number_text(group.advantages[index]);
  if (episode.reward) text += R"(,"environment_reward":)" + number_text(*episode.reward);
  if (index < group.reference.size())
    text += R"(,"reference":)" + floats_text(group.reference[index]);
  std::vector<std::string> turns(episode.turns.size());
  std::ranges::transform(episode.turns, turns.begin(), turn_text);
  return text + fmt::format(R"(,"truncated":{},"length":{},"figures":{},"turns":[{}]}})",
                            episode.truncated, episode.policy_tokens(),
                            figures_text(episode.figures), fmt::join(turns, ","));
}

/// Returns the next number in a piece of JSON, and removes it and all before it from `text`.
std::string_view take_number_text(std::string_view& text) {
  std::size_t first = 0;
  for (bool is_quoted = false;; ++first) {
    const char letter = text.at(first);
    if (!is_quoted && (letter == '-' || (letter >= '0' && letter <= '9'))) break;
    if (letter == '"') is_quoted = !is_quoted;
    if (letter == '\\') ++first;
  }
  text.remove_prefix(first);
  const std::string_view number = text.substr(0, text.find_first_not_of("+-.0123456789eE"));
  text.remove_prefix(number.size());
  return number;
}

/// Reads the doubles in `value` again from `text`, which it was parsed from. Boost.JSON 1.81 may
/// get their last bit wrong, and a replayed batch must equal the sampled one.
void reread_doubles(json::value& value, std::string_view& text) {
  if (value.is_array()) {
    for (json::value& each : value.get_array()) reread_doubles(each, text);
  } else if (value.is_object()) {
    for (auto& entry : value.get_object()) reread_doubles(entry.value(), text);
  } else if (value.is_number()) {
    const std::string_view number = take_number_text(text);
    if (!value.is_double() && number != "-0") return;
    if (const auto exact = parse_number<double>(number)) value = *exact;
  }
}

double number_of(const json::value& value) {
  return value.is_null() ? NAN : value.to_number<double>();
}

Metrics figures_in(const json::value& object) {
  Metrics figures;
  for (const auto& [name, value] : object.as_object()) figures[name] = number_of(value);
  return figures;
}

Message message_in(json::object fields) {
  Message message{json::value_to<std::string>(fields.at("role"))};
  fields.erase("role");
  if (const json::value& content = fields.at("content"); content.is_string()) {
    message.content = content.get_string();
    fields.erase("content");
  }
  if (!fields.empty()) message.fields = json::serialize(fields);
  return message;
}

Turn turn_in(const json::object& fields) {
  Turn turn{.from_policy = fields.contains("reply"),
            .tokens = json::value_to<std::vector<std::int32_t>>(fields.at("tokens")),
            .starts_over = fields.contains("starts_over")};
  if (turn.from_policy) {
    turn.version = fields.at("version").as_int64();
    turn.text = fields.at("reply").as_string();
    turn.logprobs = json::value_to<std::vector<float>>(fields.at("logprobs"));
    if (const json::value* changes = fields.if_contains("version_changes")) {
      for (const json::value& change : changes->as_array())
        turn.version_changes.push_back({change.at(0).as_int64(), change.at(1).as_int64()});
    }
    return turn;
  }
  for (const json::value& message : fields.at("messages").as_array())
    turn.text = turn.messages.emplace_back(message_in(message.as_object())).content;
  if (const json::value* arguments = fields.if_contains("template_arguments"))
    turn.template_arguments = arguments->as_string();
  return turn;
}

Experience group_in(const json::object& line) {
  Experience group;
  group.samples.prompt.position = line.at("position").as_int64();
  for (const json::value& each : line.at("episodes").as_array()) {
    const json::object& fields = each.as_object();
    Episode& episode = group.samples.episodes.emplace_back();
    for (const json::value& turn : fields.at("turns").as_array())
      episode.turns.push_back(turn_in(turn.as_object()));
    episode.truncated = fields.at("truncated").as_bool();
    episode.figures = figures_in(fields.at("figures"));
    if (const json::value* own = fields.if_contains("environment_reward"))
      episode.reward = number_of(*own);
    if (const json::value* reference = fields.if_contains("reference"))
      group.reference.push_back(json::value_to<std::vector<float>>(*reference));
    group.rewards.push_back(fields.at("reward").to_number<double>());
  }
  return group;
}

}  // namespace

void BatchFile::add(const Experience& group, const std::string& dropped) {
  const Prompt& prompt = group.samples.prompt;
  const std::string name = json_string(config_.source(prompt.source).task.name);
  const std::string id = hex_sha256(name + json::serialize(json_of(prompt.as_messages())) +
                                    prompt.answer + prompt.columns);
  std::vector<std::string> episodes(group.samples.episodes.size());
  for (std::size_t index = 0; index < episodes.size(); ++index)
    episodes[index] = episode_text(group, index, config_.trainer.loss == Loss::ppo);
  text_ += fmt::format(
      R"({{"prompt_id":"{}","format":{},"step":{},"position":{},"env":{},"prompt":{},"answer":{},{}"episodes":[{}]}})"
      "\n",
      id.substr(0, kPromptIdLength), kBatchFormat, step_, prompt.position, name,
      json_string(prompt.text), json_string(prompt.answer),
      dropped.empty() ? "" : fmt::format(R"("dropped":"{}",)", dropped), fmt::join(episodes, ","));
}

void BatchFile::close(const LoggedBatch& batch) {
  // The checksum shows that no line before it has been lost, torn or edited.
  text_ += fmt::format(
      R"({{"prompt_id":"","format":{},"sha256":"{}","recipe":"{}","prompts":[{}],"figures":{}}})"
      "\n",
      kBatchFormat, hex_sha256(text_), batch.recipe, fmt::join(batch.prompts, ","),
      figures_text(batch.figures));
}

std::optional<LoggedBatch> read_batch_file(const std::filesystem::path& path) try {
  LoggedBatch batch;
  Checksum sum;
  std::ifstream file(path);
  for (std::string text; std::getline(file, text); sum.add(text + "\n")) {
    json::value value = json::parse(text, {}, {.allow_invalid_utf8 = true});
    std::string_view unread = text;
    reread_doubles(value, unread);
    const json::object& line = value.as_object();
    if (line.contains("episodes")) {
      if (!line.contains("dropped")) batch.groups.push_back(group_in(line));
      continue;
    }
    if (line.at("format") != kBatchFormat ||
        line.at("sha256").as_string() != std::move(sum).finish())
      break;
    batch.recipe = line.at("recipe").as_string();
    batch.prompts = json::value_to<std::vector<long>>(line.at("prompts"));
    batch.figures = figures_in(line.at("figures"));
    return batch;
  }
  return std::nullopt;
} catch (const std::exception&) {
  return std::nullopt;
}

std::string thinned_batch_file(const std::filesystem::path& path) {
  std::map<std::string, std::map<std::string, json::value>> kept;
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    json::error_code torn;
    json::value group = json::parse(line, torn, {}, {.allow_invalid_utf8 = true});
    if (!group.is_object() || !group.get_object().contains("episodes")) continue;
    auto& own = kept[json::serialize(group.at("env"))];
    own.try_emplace(json::serialize(group.at("prompt_id")), group);
    if (own.size() > kThinGroups) own.erase(std::prev(own.end()));
  }
  std::string text;
  for (auto& [source, groups] : kept) {
    for (auto& [id, group] : groups) {
      for (json::value& episode : group.at("episodes").as_array()) {
        episode.as_object().erase("reference");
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

}  // namespace rlrun::rl
