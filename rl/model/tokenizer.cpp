#include "rl/model/tokenizer.hpp"

#include <fmt/format.h>

#include "rl/model/helper.hpp"
#include "rl/model/messages.hpp"

namespace rlrun::rl {
namespace {

std::string contents_of(const std::vector<Message>& messages) {
  std::string text;
  for (const Message& message : messages) text += message.content;
  return text;
}

}  // namespace

Tokenizer::Tokenizer(const ModelFiles& files) {
  if (files.contains("tokenizer.json"))
    helper_ =
        std::make_shared<Helper>(Helper::Call{"chat.load", {{"files", json::value_from(files)}}});
}

Tokens Tokenizer::opening(const std::vector<Message>& messages, bool awaits_reply) const {
  if (!helper_) return encode_prompt(contents_of(messages));
  return json::value_to<Tokens>(helper_->call(
      {"chat.opening", {{"messages", json_of(messages)}, {"awaits_reply", awaits_reply}}}));
}

Tokens Tokenizer::reply(const std::vector<Message>& messages, std::int32_t last_token) const {
  if (!helper_) return encode(contents_of(messages));
  return json::value_to<Tokens>(
      helper_->call({"chat.reply", {{"messages", json_of(messages)}, {"last_token", last_token}}}));
}

Tokens Tokenizer::answer(const std::string& text) const {
  if (!helper_) return encode_answer(text);
  return json::value_to<Tokens>(helper_->call({"chat.answer", {{"text", text}}}));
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

Tokens Tokenizer::end_tokens(const std::vector<std::string>& stops) const {
  if (helper_)
    return json::value_to<Tokens>(
        helper_->call({"chat.end_tokens", {{"stops", json::value_from(stops)}}}));
  Tokens ends{kEndToken};
  for (const std::string& stop : stops) {
    if (stop.size() != 1)
      throw Error(fmt::format("the stop token '{}' is not one token of this model", stop));
    ends.push_back(encode(stop).front());
  }
  return ends;
}

}  // namespace rlrun::rl
