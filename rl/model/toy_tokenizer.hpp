// The built-in model's vocabulary: ten digits, '=', a start token and an end token.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace rlrun::rl {

using Tokens = std::vector<std::int32_t>;

inline constexpr std::int32_t kStartToken = 11;
inline constexpr std::int32_t kEndToken = 12;

/// Tokenizes `text`. Like the next two functions, it throws for a character that has no token.
Tokens encode(std::string_view text);
/// Tokenizes `text` and prepends the start token.
Tokens encode_prompt(std::string_view text);
/// Tokenizes `text` and appends the end token.
Tokens encode_answer(std::string_view text);
/// Returns the text of `tokens`, without the end token.
std::string decode(const Tokens& tokens);

}  // namespace rlrun::rl
