// The built-in model's vocabulary: ten digits, '=', and marks for a text's start and end.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace rlrun::rl {

using Tokens = std::vector<std::int32_t>;

inline constexpr std::int32_t kStartToken = 11;
inline constexpr std::int32_t kEndToken = 12;

/// These three throw for a character that has no token.
Tokens encode(std::string_view text);
/// With the start mark.
Tokens encode_prompt(std::string_view text);
/// With the end mark.
Tokens encode_answer(std::string_view text);
/// Leaves out the end mark.
std::string decode(const Tokens& tokens);

}  // namespace rlrun::rl
