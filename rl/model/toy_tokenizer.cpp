#include "rl/model/toy_tokenizer.hpp"

#include <rlrun/errors.hpp>

#include <fmt/format.h>

#include <algorithm>

namespace rlrun::rl {
namespace {

constexpr std::string_view kCharacters = "0123456789=";

void append(Tokens& tokens, std::string_view text) {
  for (const char character : text) {
    const std::size_t token = kCharacters.find(character);
    if (token == std::string_view::npos) {
      throw Error(fmt::format("the built-in model reads only digits and '=', not '{}'", text));
    }
    tokens.push_back(static_cast<std::int32_t>(token));
  }
}

std::string contents_of(const std::vector<Message>& messages) {
  std::string text;
  for (const Message& message : messages) text += message.content;
  return text;
}

class ToyTokenizer final : public Tokenizer {
 public:
  explicit ToyTokenizer(std::vector<std::string> stop_tokens)
      : stop_tokens_(std::move(stop_tokens)) {}

  [[nodiscard]] Description describe() const override {
    Tokens stops;
    for (const std::string& stop : stop_tokens_) {
      if (stop.size() != 1)
        throw Error(fmt::format("the stop token '{}' is not one token of this model", stop));
      stops.push_back(encode(stop).front());
    }
    return {{kEndToken}, stops};
  }

  [[nodiscard]] Tokens opening(const std::vector<Message>& messages, bool /*awaits_reply*/,
                               const std::string& /*arguments*/) const override {
    return encode_prompt(contents_of(messages));
  }

  [[nodiscard]] Tokens reply(const std::vector<Message>& messages, std::int32_t /*last_token*/,
                             const std::string& /*arguments*/) const override {
    return encode(contents_of(messages));
  }

  [[nodiscard]] Example example(const std::vector<Message>& messages,
                                const std::string& /*arguments*/) const override {
    Episode episode;
    std::string said;
    for (const Message& message : messages) {
      if (message.role != "assistant") {
        said += message.content;
        continue;
      }
      episode.turns.push_back(
          {.tokens = episode.turns.empty() ? encode_prompt(said) : encode(said)});
      episode.turns.push_back({.from_policy = true, .tokens = encode_answer(message.content)});
      said.clear();
    }
    return {episode};
  }

  [[nodiscard]] std::vector<std::string> texts_of(const std::vector<Tokens>& turns) const override {
    std::vector<std::string> texts(turns.size());
    std::ranges::transform(turns, texts.begin(), decode);
    return texts;
  }

 private:
  std::vector<std::string> stop_tokens_;
};

}  // namespace

std::unique_ptr<const Tokenizer> toy_tokenizer(std::vector<std::string> stop_tokens) {
  return std::make_unique<ToyTokenizer>(std::move(stop_tokens));
}

Tokens encode(std::string_view text) {
  Tokens tokens;
  append(tokens, text);
  return tokens;
}

Tokens encode_prompt(std::string_view text) {
  Tokens tokens{kStartToken};
  append(tokens, text);
  return tokens;
}

Tokens encode_answer(std::string_view text) {
  Tokens tokens = encode(text);
  tokens.push_back(kEndToken);
  return tokens;
}

std::string decode(const Tokens& tokens) {
  std::string text;
  for (const std::int32_t token : tokens) {
    if (token == kStartToken) text += "<s>";
    if (token < kStartToken) text += kCharacters.at(token);
  }
  return text;
}

}  // namespace rlrun::rl
