#include "cli/inspect/json_lines.hpp"

#include <rlrun/errors.hpp>

#include <fmt/format.h>

#include "base/os/files.hpp"
#include "base/text.hpp"

namespace rlrun::cli {
namespace {

constexpr std::size_t kMaxJsonLinesBytes = std::size_t{256} << 20U;

std::string read_whole(const std::filesystem::path& path, const ReadPart& read) {
  std::string text;
  for (std::string part; !(part = read(path, text.size())).empty();) {
    text += part;
    if (text.size() > kMaxJsonLinesBytes) {
      throw Error(
          fmt::format("{} is longer than {}", path.string(), format_bytes(kMaxJsonLinesBytes)));
    }
  }
  return text;
}

}  // namespace

std::string read_on_this_host(const std::filesystem::path& path, std::size_t offset) {
  return read_part(path, offset, std::size_t{2} << 20U);
}

JsonLines read_json_lines(const std::filesystem::path& path, const ReadPart& read) {
  std::string text;
  try {
    text = without_mark(read_whole(path, read));
  } catch (const Error& error) {
    return {.problem = error.what()};
  }
  JsonLines lines;
  for (const std::string_view line : split_lines(text)) {
    json::error_code error;
    json::value value = json::parse(line, error);
    // Do not count a blank line, or a last line without a newline, which is still being written.
    const bool is_expected = line.end() == text.data() + text.size() ||
                             line.find_first_not_of(" \t") == std::string_view::npos;
    if (value.is_object()) {
      lines.objects.push_back(std::move(value));
    } else if (!is_expected) {
      ++lines.unread;
    }
  }
  return lines;
}

}  // namespace rlrun::cli
