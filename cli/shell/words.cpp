#include "cli/shell/words.hpp"

#include "cli/inspect/json.hpp"

namespace rlrun::cli {
namespace {

/// Returns the length of the JSON array, object or string that `text` begins with.
std::size_t json_length(std::string_view text, char& unclosed) {
  std::string closers;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (closers.ends_with(c)) {
      closers.pop_back();
      if (closers.empty()) return at + 1;
    } else if (closers.ends_with('"')) {
      at += c == '\\' ? 1 : 0;
    } else if (c == '[' || c == '{' || c == '"') {
      closers += c == '[' ? ']' : c == '{' ? '}' : c;
    }
  }
  unclosed = closers.back();
  return text.size();
}

/// Removes one quoted string, JSON value or single character from the front of `rest`, and returns
/// its text with any shell quoting removed.
std::string take_piece(std::string_view& rest, bool begins_word, char& unclosed) {
  const auto take = [&](std::size_t length) {
    const std::string_view taken = rest.substr(0, length);
    rest.remove_prefix(taken.size());
    return std::string(taken);
  };
  if (rest[0] == '"' || (begins_word && (rest[0] == '[' || rest[0] == '{'))) {
    std::string piece = take(json_length(rest, unclosed));
    json::error_code error;
    const json::value value = json::parse(piece, error);
    return value.is_string() ? std::string(value.get_string()) : piece;
  }
  if (rest[0] == '\\') return take(2).substr(1);
  if (rest[0] != '\'') return take(1);
  rest.remove_prefix(1);
  std::string piece = take(rest.find('\''));
  if (take(1).empty()) unclosed = '\'';
  return piece;
}

}  // namespace

SplitLine split_words(std::string_view line) {
  SplitLine words;
  for (std::string_view rest = line; !rest.empty();) {
    if (std::string_view(" \t\r\n").find(rest[0]) != std::string_view::npos) {
      words.ends_in_word = false;
      rest.remove_prefix(1);
      continue;
    }
    const bool begins_word = !words.ends_in_word;
    if (begins_word && rest[0] == '#') break;
    if (begins_word) {
      words.all.emplace_back();
      words.ends_in_word = true;
    }
    words.all.back() += take_piece(rest, begins_word, words.unclosed);
  }
  return words;
}

}  // namespace rlrun::cli
