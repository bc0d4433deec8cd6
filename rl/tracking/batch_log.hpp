// The batch log: each step's episodes, in batches/step_N.jsonl and batches/eval_N.jsonl.
// docs/samples.md has the format, which `rlrun samples` and the dashboard read. The batches after
// the last checkpoint outlive a rollback, so that they can be replayed (guarantee R10).
#pragma once

#include <deque>
#include <limits>

#include "rl/tracking/batch_file.hpp"

namespace rlrun::rl {

/// The extended glob that matches the names of the log's files.
inline constexpr const char* kBatchFiles = "@(step|eval)_+([0-9])?(.thin).jsonl";

enum class BatchKind { training, evaluation };

class BatchLog {
 public:
  explicit BatchLog(std::filesystem::path folder) : folder_(std::move(folder)) {}

  /// Writes a step's file, which a reader sees whole or not at all.
  void add(BatchKind kind, const BatchFile& file);
  /// Deletes the evaluations of the steps after `step`, and the batches after `last_batch`.
  void cut(long step, long last_batch = std::numeric_limits<long>::max());
  /// Returns the batch of `step`, unless its file is missing, torn or thinned.
  [[nodiscard]] std::optional<LoggedBatch> read(long step) const;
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
