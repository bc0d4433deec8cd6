// The batch log: each step's episodes, in batches/step_N.jsonl and batches/eval_N.jsonl.
// docs/samples.md has the format, which `rlrun samples` and the dashboard read.
#pragma once

#include <rlrun/rl/config.hpp>
#include <rlrun/rl/data.hpp>

#include <deque>
#include <optional>

namespace rlrun::rl {

/// The extended glob that matches the names of the log's files.
inline constexpr const char* kBatchFiles = "@(step|eval)_+([0-9])?(.thin).jsonl";

enum class BatchKind { training, evaluation };

/// The text of one step's file.
class BatchFile {
 public:
  /// `config` must outlive this object.
  BatchFile(const Config& config, long step) : config_(config), step_(step) {}

  /// Adds a line. `dropped` is the reason why the group is not trained on, or is empty.
  void add(const Experience& group, const std::string& dropped = "");

  [[nodiscard]] long step() const { return step_; }
  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  const Config& config_;
  long step_;
  std::string text_;
};

class BatchLog {
 public:
  explicit BatchLog(std::filesystem::path folder) : folder_(std::move(folder)) {}

  /// Writes a step's file, which a reader sees whole or not at all.
  void add(BatchKind kind, const BatchFile& file);
  /// Deletes the files of the steps after `step`.
  void cut(long step);
  /// Thins the oldest files of steps before `checkpoint`, while the log is larger than `bytes`.
  void thin(long checkpoint, double bytes);

 private:
  struct WholeFile {
    long step;
    std::filesystem::path path;
    std::uintmax_t size;
  };

  std::filesystem::path folder_;
  std::deque<WholeFile> whole_;  ///< The files that have not been thinned, oldest first.
  std::uintmax_t bytes_ = 0;
};

}  // namespace rlrun::rl
