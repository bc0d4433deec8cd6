// A cluster's log: the output of all its actors, and their lifecycle events.
//
// It is a folder of text files, each named by the offset of its first byte in the whole log. So a
// reader needs only an offset to resume, even if log rotation has deleted files in the meantime.
#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "base/os/fd.hpp"

namespace rlrun::logs {

enum class Stream { out, err, event };

/// A piece of output, or an event, to append to the log.
struct Entry {
  std::string source, node;
  Stream stream = Stream::out;
  std::string text;  ///< The text, which may have any number of lines.
  std::chrono::system_clock::time_point time = std::chrono::system_clock::now();
};

/// One parsed line of a log file, in which the fields are separated by tabs.
struct Line {
  std::string_view time, source, node, stream, text;
};
/// Parses `text` into lines whose fields are views of it. Malformed lines are skipped.
std::vector<Line> lines_in(std::string_view text);

/// The log rotation limits: the size at which a new file begins, and how many files are kept.
struct Rotation {
  std::size_t file_bytes = std::size_t{8} << 20U;
  std::size_t files = 8;
};

/// The writer of a cluster's log, which appends entries and rotates the files.
class Writer {
 public:
  /// Construction does no I/O. The first `add` creates the folder, or continues the log that is
  /// already there.
  Writer(std::filesystem::path folder, std::string job, Rotation rotation = {})
      : folder_(std::move(folder)), job_(std::move(job)), rotation_(rotation) {}

  /// Appends an entry. Throws if it cannot be written; the next call then reopens the log.
  void add(const Entry& entry);

 private:
  void resume();
  void begin_file();

  std::filesystem::path folder_;
  std::string job_;
  Rotation rotation_;
  Fd file_;
  std::uint64_t start_ = 0, end_ = 0;  ///< The log offsets of the start and end of `file_`.
};

/// Returns the Slurm job id of the cluster that last wrote to `folder`, or "" if it had none.
std::string job_of(const std::filesystem::path& folder);

/// A selection of log lines, starting at the offset `from`.
struct Query {
  /// Selects the lines of the actors or actor groups that match these names or glob patterns. An
  /// empty list selects all lines.
  std::vector<std::string> patterns{};
  std::uint64_t from = 0;
  /// If set, the result is limited to this many lines from the end, as with `tail`.
  std::optional<std::size_t> last{};
};

/// The result of one `read`. `next` is the offset at which to continue.
struct Part {
  std::string lines;
  std::uint64_t next = 0;
  bool more = false;  ///< Whether the read stopped before the end of the log.
};

/// Returns the lines that match `query`, at most a few MiB per call.
Part read(const std::filesystem::path& folder, const Query& query);

}  // namespace rlrun::logs
