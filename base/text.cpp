#include "base/text.hpp"

#include <boost/algorithm/string.hpp>
#include <boost/nowide/utf/convert.hpp>
#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <ranges>
#include <utility>

namespace rlrun {
namespace {

std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t i = 1; i < row.size(); ++i) {
      const std::size_t replaced = diagonal + (letter == to[i - 1] ? 0 : 1);
      diagonal = std::exchange(row[i], std::min({row[i] + 1, row[i - 1] + 1, replaced}));
    }
  }
  return row.back();
}

}  // namespace

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> pieces;
  for (const auto piece : std::views::split(text, separator)) {
    pieces.emplace_back(piece.begin(), piece.end());
  }
  return pieces;
}

std::vector<std::string_view> split_lines(std::string_view text) {
  std::vector<std::string_view> lines;
  while (!text.empty()) {
    std::string_view& line = lines.emplace_back(text.substr(0, text.find('\n')));
    text.remove_prefix(std::min(text.size(), line.size() + 1));
    if (line.ends_with('\r')) line.remove_suffix(1);
  }
  return lines;
}

std::optional<std::string> take_line(std::string& text) {
  const std::size_t end = text.find('\n');
  if (end == std::string::npos) return std::nullopt;
  std::string line = text.substr(0, end);
  text.erase(0, end + 1);
  return line;
}

std::string shell_word(std::string_view text) {
  if (!text.empty() &&
      boost::algorithm::all(text, boost::algorithm::is_alnum(std::locale::classic()) ||
                                      boost::algorithm::is_any_of("-_./:,"))) {
    return std::string(text);
  }
  return "'" + boost::algorithm::replace_all_copy(std::string(text), "'", R"('\'')") + "'";
}

std::string shell_line(const std::vector<std::string>& words) {
  std::string line;
  for (const std::string& word : words) line += (line.empty() ? "" : " ") + shell_word(word);
  return line;
}

std::string printable(std::string_view text) {
  std::string shown;
  shown.reserve(text.size());
  for (const char letter : boost::nowide::utf::convert_string<char>(text.begin(), text.end())) {
    const auto code = static_cast<unsigned char>(letter);
    // U+0080 to U+009F are control characters too. UTF-8 encodes each as 0xc2 followed by a byte
    // from 0x80 to 0x9f.
    if (code >= 0x80 && code < 0xa0 && shown.ends_with('\xc2')) {
      shown.pop_back();
      shown += fmt::format("\\u{:04x}", code);
    } else if ((code < 0x20 && letter != '\n' && letter != '\t') || code == 0x7f) {
      shown += fmt::format("\\x{:02x}", code);
    } else {
      shown += letter;
    }
  }
  return shown;
}

void add_to_last_lines(std::string& last, std::string_view lines) {
  constexpr std::size_t kMaxBytes = 2048;
  constexpr std::ptrdiff_t kMaxLines = 5;
  last += lines;
  last.erase(0, last.size() - std::min(last.size(), kMaxBytes));
  for (auto count = std::ranges::count(last, '\n'); count > kMaxLines; --count) {
    last.erase(0, last.find('\n') + 1);
  }
}

std::string quote_last_lines(std::string_view last) {
  std::string quoted = last.empty() ? "" : "; its last lines:";
  for (std::string& line : split(last, '\n')) {
    if (line.ends_with('\r')) line.pop_back();  // ssh ends its messages with CR LF.
    if (!line.empty()) quoted += "\n    " + printable(line);
  }
  return quoted;
}

std::string without_mark(std::string text) {
  if (text.starts_with("\xef\xbb\xbf")) text.erase(0, 3);
  return text;
}

std::string headline(std::string_view text) {
  return std::string(text.substr(0, std::min(text.find('\n'), text.find("; its last lines"))));
}

bool selects(const std::string& pattern, const std::string& name) {
  const auto is = [&](const std::string& whole) {
    return pattern == whole || fnmatch(pattern.c_str(), whole.c_str(), 0) == 0;
  };
  return is(name) || is(name.substr(0, name.rfind('/')));
}

std::string nearest(std::string_view word, const std::vector<std::string>& candidates) {
  // Of equally near ones, take that which begins like the word, as an abbreviation does.
  const auto best = std::ranges::min_element(candidates, {}, [&](const std::string& candidate) {
    return std::pair(edit_distance(word, candidate),
                     word.end() - std::ranges::mismatch(word, candidate).in1);
  });
  return best == candidates.end() ? "" : *best;
}

std::string format_bytes(std::size_t bytes) {
  constexpr std::array kUnits{"bytes", "KiB", "MiB", "GiB", "TiB"};
  auto amount = static_cast<double>(bytes);
  std::size_t unit = 0;
  for (; amount >= 1024 && unit + 1 < kUnits.size(); ++unit) amount /= 1024;
  return fmt::format("{:.4g} {}", amount, kUnits[unit]);
}

}  // namespace rlrun
