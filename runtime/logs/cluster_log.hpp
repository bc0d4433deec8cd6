// A cluster's log: all that its actors have written, and what became of them.
//
// It is a folder of text files. Each is named by the position of its first byte in the whole log,
// so a reader needs only a number to go on from, whatever has been rotated away meanwhile.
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

struct Entry {
  std::string source, node;
  Stream stream = Stream::out;
  std::string text;  ///< Any number of lines.
  std::chrono::system_clock::time_point time = std::chrono::system_clock::now();
};

/// One line of a file, whose fields are separated by tabs.
struct Line {
  std::string_view time, source, node, stream, text;
};
/// Views of `text`. Lines that are not of that form are left out.
std::vector<Line> lines_in(std::string_view text);

struct Rotation {
  std::size_t file_bytes = std::size_t{8} << 20U;
  std::size_t files = 8;
};

class Writer {
 public:
  /// It makes the folder with the first entry, or goes on from what is there.
  Writer(std::filesystem::path folder, std::string job, Rotation rotation = {})
      : folder_(std::move(folder)), job_(std::move(job)), rotation_(rotation) {}

  /// After an error, the next call tries again.
  void add(const Entry& entry);

 private:
  void resume();
  void begin_file();

  std::filesystem::path folder_;
  std::string job_;
  Rotation rotation_;
  Fd file_;
  std::uint64_t start_ = 0, end_ = 0;  ///< Of that file.
};

/// The Slurm job of the cluster that wrote there last. Empty if it had none.
std::string job_of(const std::filesystem::path& folder);

struct Query {
  std::vector<std::string> patterns{};  ///< For `selects`. Without any, all sources are meant.
  std::uint64_t from = 0;
  std::optional<std::size_t> last{};  ///< Only so many lines, from the end.
};

struct Part {
  std::string lines;
  std::uint64_t next = 0;
  bool more = false;  ///< It stopped short of the end.
};

/// At most a few MiB.
Part read(const std::filesystem::path& folder, const Query& query);

}  // namespace rlrun::logs
