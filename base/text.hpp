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

/// Parses all of `text` as a number. Returns nothing if it is not one.
template <class Number>
std::optional<Number> parse_number(std::string_view text) {
  Number number{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc{} || end != text.end()) return std::nullopt;
  return number;
}

/// Returns `text` without the UTF-8 byte-order mark that an editor may have added.
std::string without_mark(std::string text);

/// Splits `text` at each `separator`, keeping empty pieces. An empty `text` gives no pieces.
std::vector<std::string> split(std::string_view text, char separator);

/// Returns views of the lines of `text`, without their LF or CRLF. The last line need not have one.
std::vector<std::string_view> split_lines(std::string_view text);

/// Removes the first whole line from `text`, and returns it without its newline.
std::optional<std::string> take_line(std::string& text);

/// Quotes `text`, whatever it contains, as one word for a POSIX shell.
std::string shell_word(std::string_view text);
std::string shell_line(const std::vector<std::string>& words);

/// Escapes control characters other than tab and newline, so that a terminal shows them as text.
/// Bytes that are not UTF-8 become U+FFFD.
std::string printable(std::string_view text);

/// Appends whole `lines` of a process's output to `last`, and trims `last` to a short tail, which
/// is shown if the process dies.
void add_to_last_lines(std::string& last, std::string_view lines);
/// Formats the tail kept by `add_to_last_lines` as "; its last lines: ...", to follow the cause in
/// an error message. Returns an empty string if `last` is empty.
std::string quote_last_lines(std::string_view last);

/// Returns the first line of `text`, without anything that `quote_last_lines` appended.
std::string headline(std::string_view text);

/// Returns whether `pattern`, literally or as a glob, matches the actor name `name` or its actor
/// group. The group is the part before the last '/', such as "rollout" in "rollout/0".
bool selects(const std::string& pattern, const std::string& name);

/// Returns the candidate with the least edit distance to `word`.
std::string nearest(std::string_view word, const std::vector<std::string>& candidates);

/// Formats a size, such as "1.5 GiB".
std::string format_bytes(std::size_t bytes);

inline std::span<const std::byte> bytes_of(std::string_view text) {
  return std::as_bytes(std::span(text));
}

/// Copies with memcpy, because GCC 12 compiles std::ranges::copy to a loop over single bytes.
inline void copy_bytes(std::span<const std::byte> from, std::span<std::byte> into) {
  if (!from.empty()) std::memcpy(into.data(), from.data(), from.size());
}

inline std::string_view text_of(std::span<const std::byte> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

}  // namespace rlrun
