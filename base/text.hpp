#pragma once

#include <charconv>
#include <cstddef>
#include <cstring>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace rlrun {

/// The number that all of `text` spells, or nothing.
template <class Number>
std::optional<Number> parse_number(std::string_view text) {
  Number number{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc{} || end != text.end()) return std::nullopt;
  return number;
}

/// Without the byte-order mark that an editor may have added.
std::string without_mark(std::string text);

/// Keeps empty pieces; an empty text has none.
std::vector<std::string> split(std::string_view text, char separator);

/// Views of its lines, without their LF or CRLF. The last may lack that.
std::vector<std::string_view> split_lines(std::string_view text);

/// Removes the first whole line from `text`, and returns it without its newline.
std::optional<std::string> take_line(std::string& text);

/// As one word of a POSIX shell, whatever is in it.
std::string shell_word(std::string_view text);
std::string shell_line(const std::vector<std::string>& words);

/// Spells out control characters other than tab and newline, so that a terminal shows them as text.
/// Bytes that are not UTF-8 become U+FFFD.
std::string printable(std::string_view text);

/// Adds whole `lines` to `last`, and keeps only as many as explain a death.
void add_to_last_lines(std::string& last, std::string_view lines);
/// To follow the cause in a message. Empty if there are none.
std::string quote_last_lines(std::string_view last);

/// A death's cause without those lines, or any other text's first line.
std::string headline(std::string_view text);

/// Whether `pattern` is that name, a glob that matches it, or one of these for its group.
bool selects(const std::string& pattern, const std::string& name);

/// The candidate with the least edit distance to `word`.
std::string nearest(std::string_view word, const std::vector<std::string>& candidates);

/// Such as "1.5 GiB".
std::string format_bytes(std::size_t bytes);

inline std::span<const std::byte> bytes_of(std::string_view text) {
  return std::as_bytes(std::span(text));
}

/// Not std::ranges::copy, which GCC 12 makes a loop over single bytes.
inline void copy_bytes(std::span<const std::byte> from, std::span<std::byte> into) {
  if (!from.empty()) std::memcpy(into.data(), from.data(), from.size());
}

inline std::string_view text_of(std::span<const std::byte> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

}  // namespace rlrun
