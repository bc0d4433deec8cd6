#include "rl/model/tokenizer.hpp"

#include <fmt/format.h>

#include "rl/common/json.hpp"
#include "rl/python/python_process.hpp"

namespace rlrun::rl {
namespace {

std::string contents_of(const std::vector<Message>& messages) {
  std::string text;
  for (const Message& message : messages) text += message.content;
  return text;
}

/// Returns each message as [role, content, fields]. `fields` stays unparsed JSON text, so that the
/// chat template gets any numbers exactly as the dataset spells them.
json::array triples_of(const std::vector<Message>& messages) {
  json::array list;
  for (const auto& [role, content, fields] : messages) {
    list.push_back(json::array{role, content, fields});
  }
  return list;
}

Episode built_in_example(const std::vector<Message>& messages) {
  Episode episode;
  std::string said;
  for (const Message& message : messages) {
    if (message.role != "assistant") {
      said += message.content;
      continue;
    }
    episode.turns.push_back({.tokens = episode.turns.empty() ? encode_prompt(said) : encode(said)});
    episode.turns.push_back({.from_policy = true, .tokens = encode_answer(message.content)});
    said.clear();
  }
  return episode;
}

}  // namespace

Tokenizer::Tokenizer(const ModelFiles& files, const ModelConfig& model,
                     std::vector<std::string> stop_tokens)
    : stop_tokens_(std::move(stop_tokens)) {
  if (!files.contains("tokenizer.json")) return;
  helper_ = std::make_shared<PythonProcess>(
      PythonProcess::Call{"chat.load",
                          {{"files", json::value_from(files)},
                           {"arguments", model.chat_template_kwargs},
                           {"date", model.date},
                           {"stop_tokens", json::value_from(stop_tokens_)}}});
}

Tokenizer::Description Tokenizer::describe() const {
  if (helper_) {
    const json::value found = helper_->call({"chat.describe", {}});
    return {json::value_to<Tokens>(found.at("ends")), json::value_to<Tokens>(found.at("stops")),
            found.at("opens_thought").as_bool()};
  }
  Tokens stops;
  for (const std::string& stop : stop_tokens_) {
    if (stop.size() != 1)
      throw Error(fmt::format("the stop token '{}' is not one token of this model", stop));
    stops.push_back(encode(stop).front());
  }
  return {{kEndToken}, stops};
}

Tokens Tokenizer::opening(const std::vector<Message>& messages, bool awaits_reply,
                          const std::string& arguments) const {
  if (!helper_) return encode_prompt(contents_of(messages));
  return json::value_to<Tokens>(helper_->call({"chat.opening",
                                               {{"messages", triples_of(messages)},
                                                {"awaits_reply", awaits_reply},
                                                {"arguments", arguments}}}));
}

Tokens Tokenizer::reply(const std::vector<Message>& messages, std::int32_t last_token,
                        const std::string& arguments) const {
  if (!helper_) return encode(contents_of(messages));
  return json::value_to<Tokens>(helper_->call({"chat.reply",
                                               {{"messages", triples_of(messages)},
                                                {"last_token", last_token},
                                                {"arguments", arguments}}}));
}

Tokenizer::Example Tokenizer::example(const std::vector<Message>& messages,
                                      const std::string& arguments) const {
  if (!helper_) return {built_in_example(messages)};
  const json::value found = helper_->call(
      {"examples.encode", {{"messages", triples_of(messages)}, {"arguments", arguments}}});
  const auto tokens = json::value_to<Tokens>(found.at("tokens"));
  Example example{{}, json::value_to<std::string>(found.at("left_out"))};
  auto next = tokens.begin();
  const auto add_up_to = [&](std::int64_t end, bool from_policy) {
    if (tokens.begin() + end <= next) return;
    example.episode.turns.push_back(
        {.from_policy = from_policy, .tokens = {next, tokens.begin() + end}});
    next = tokens.begin() + end;
  };
  for (const json::value& turn : found.at("turns").as_array()) {
    add_up_to(turn.at(0).as_int64(), false);
    add_up_to(turn.at(1).as_int64(), true);
  }
  add_up_to(std::ssize(tokens), false);
  return example;
}

std::vector<std::string> Tokenizer::texts_of(const std::vector<Tokens>& turns) const {
  if (helper_) {
    return json::value_to<std::vector<std::string>>(
        helper_->call({"chat.decode", {{"turns", json::value_from(turns)}}}));
  }
  std::vector<std::string> texts(turns.size());
  std::ranges::transform(turns, texts.begin(), decode);
  return texts;
}

}  // namespace rlrun::rl
