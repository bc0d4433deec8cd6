#include "runtime/logs/cluster_log.hpp"

#include <rlrun/errors.hpp>

#include <fmt/chrono.h>

#include <algorithm>
#include <deque>
#include <map>
#include <ranges>

#include "base/ids.hpp"
#include "base/os/files.hpp"
#include "base/text.hpp"

namespace rlrun::logs {
namespace {

namespace fs = std::filesystem;

/// How many bytes are read from a log file at a time. It is more than the longest line.
constexpr std::size_t kPartBytes = std::size_t{2} << 20U;
constexpr std::size_t kMaxLineBytes = std::size_t{128} << 10U;

fs::path file_at(const fs::path& folder, std::uint64_t start) {
  return folder / fmt::format("{:015}.log", start);
}

/// Returns the start offsets of the log's files, in ascending order.
std::vector<std::uint64_t> starts_in(const fs::path& folder) {
  std::vector<std::uint64_t> starts;
  std::error_code absent;
  for (const fs::path& path : fs::directory_iterator(folder, absent)) {
    const auto start = parse_number<std::uint64_t>(path.stem().string());
    if (start && path == file_at(folder, *start)) starts.push_back(*start);
  }
  std::ranges::sort(starts);
  return starts;
}

std::string as_field(const std::string& text) {
  std::string field = printable(text);
  std::ranges::replace_if(field, [](char c) { return c == '\t' || c == '\n'; }, ' ');
  return field;
}

std::string text_of(const Entry& entry) {
  constexpr std::array kStreams{"out", "err", "event"};
  const auto since = entry.time.time_since_epoch();
  const std::string fields =
      fmt::format("{:%FT%T}.{:03}Z\t{}\t{}\t{}\t",
                  fmt::gmtime(static_cast<std::time_t>(since / std::chrono::seconds(1))),
                  since / std::chrono::milliseconds(1) % 1000, as_field(entry.source),
                  as_field(entry.node), kStreams.at(raw(entry.stream)));
  std::string text;
  for (const std::string_view line : split_lines(entry.text)) {
    text += fields + printable(line.substr(0, kMaxLineBytes)) + "\n";
  }
  return text;
}

std::optional<Line> parse(std::string_view rest) {
  Line line;
  for (std::string_view* field : {&line.time, &line.source, &line.node, &line.stream}) {
    const std::size_t tab = rest.find('\t');
    if (tab == std::string_view::npos) return std::nullopt;
    *field = rest.substr(0, tab);
    rest.remove_prefix(tab + 1);
  }
  line.text = rest;
  return line;
}

/// Returns one block of whole lines, not filtered by source, starting at the log offset `from`.
Part read_block(const fs::path& folder, std::uint64_t from) {
  const std::vector<std::uint64_t> starts = starts_in(folder);
  if (starts.empty()) return {"", from};
  from = std::max(from, starts.front());
  const auto later = std::ranges::upper_bound(starts, from);
  const std::uint64_t start = *std::prev(later);
  std::string text;
  try {
    text = read_part(file_at(folder, start), from - start, kPartBytes);
  } catch (const Error&) {
    // A missing file is no error: log rotation has just removed it.
    if (fs::exists(file_at(folder, start))) throw;
  }
  const bool is_full = text.size() == kPartBytes;
  text.resize(text.rfind('\n') + 1);
  if (is_full) return {text, from + (text.empty() ? kPartBytes : text.size()), true};
  if (later != starts.end()) return {text, *later, true};
  return {text, from + text.size()};
}

}  // namespace

std::vector<Line> lines_in(std::string_view text) {
  std::vector<Line> lines;
  for (const std::string_view whole : split_lines(text)) {
    if (const auto line = parse(whole)) lines.push_back(*line);
  }
  return lines;
}

void Writer::add(const Entry& entry) {
  try {
    if (!file_) resume();
    if (end_ - start_ >= rotation_.file_bytes) begin_file();
    const std::string text = text_of(entry);
    write_all(file_.get(), text, "cannot write in " + folder_.string());
    end_ += text.size();
  } catch (const std::exception&) {
    file_.reset();
    throw;
  }
}

void Writer::resume() {
  make_folders(folder_);
  fs::permissions(folder_, fs::perms::owner_all);
  if (job_ != job_of(folder_)) replace_file(folder_ / "job", job_);
  const std::vector<std::uint64_t> starts = starts_in(folder_);
  start_ = starts.empty() ? 0 : starts.back();
  const fs::path path = file_at(folder_, start_);
  file_ = open_to_append(path, 0600);
  end_ = start_ + fs::file_size(path);
  // If the file ends in an incomplete line, start a new file rather than append to that line.
  // Readers skip an incomplete line at the end of a file.
  if (end_ > start_ && read_part(path, end_ - start_ - 1, 1) != "\n") begin_file();
}

void Writer::begin_file() {
  file_ = open_to_append(file_at(folder_, start_ = end_), 0600);
  const std::vector<std::uint64_t> starts = starts_in(folder_);
  for (const auto old : starts | std::views::reverse | std::views::drop(rotation_.files)) {
    fs::remove(file_at(folder_, old));
  }
}

std::string job_of(const fs::path& folder) {
  return fs::exists(folder / "job") ? read_file(folder / "job") : "";
}

Part read(const fs::path& folder, const Query& query) {
  std::map<std::string, bool, std::less<>> known;
  const auto is_wanted = [&](std::string_view source) {
    if (const auto found = known.find(source); found != known.end()) return found->second;
    const std::string name(source);
    return known[name] = query.patterns.empty() ||
                         std::ranges::any_of(query.patterns, [&](const std::string& pattern) {
                           return selects(pattern, name);
                         });
  };
  std::deque<std::string> lines;
  std::size_t bytes = 0;
  Part part{"", query.from};
  do {
    part = read_block(folder, part.next);
    for (const std::string_view whole : split_lines(part.lines)) {
      const auto line = parse(whole);
      if (line && is_wanted(line->source)) bytes += lines.emplace_back(whole).size();
    }
    for (; query.last && (lines.size() > *query.last || bytes > 4 * kPartBytes);
         lines.pop_front()) {
      bytes -= lines.front().size();
    }
  } while (query.last && part.more);
  part.lines.clear();
  for (const std::string& line : lines) (part.lines += line) += '\n';
  return part;
}

}  // namespace rlrun::logs
