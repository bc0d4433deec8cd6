// The toy model's tokenizer, whose vocabulary is ten digits, '=', a start token and an end token.
#pragma once

#include <string_view>

#include "rl/model/tokenizer.hpp"

namespace rlrun::rl {

inline constexpr std::int32_t kStartToken = 11;
inline constexpr std::int32_t kEndToken = 12;
inline constexpr std::int64_t kToyVocabularySize = 13;

/// Returns the toy model's tokenizer. It has no chat template, and only joins the messages.
std::unique_ptr<const Tokenizer> toy_tokenizer(std::vector<std::string> stop_tokens = {});

/// Tokenizes `text`. Like `encode_prompt` and `encode_answer`, it throws for a character that has
/// no token.
Tokens encode(std::string_view text);
/// Tokenizes `text` and prepends the start token.
Tokens encode_prompt(std::string_view text);
/// Tokenizes `text` and appends the end token.
Tokens encode_answer(std::string_view text);
/// Returns the text of `tokens`, without the end token.
std::string decode(const Tokens& tokens);

}  // namespace rlrun::rl
