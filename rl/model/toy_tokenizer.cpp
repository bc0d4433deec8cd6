#include "rl/model/toy_tokenizer.hpp"

#include <rlrun/errors.hpp>

#include <fmt/format.h>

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

}  // namespace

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
