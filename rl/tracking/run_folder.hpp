// `RunFolder` is a run's output folder. It holds the lock, and writes metrics.jsonl, events.jsonl,
// the batch log and TensorBoard's files.
#pragma once

#include <rlrun/resources.hpp>
#include <rlrun/rl/data.hpp>
#include <rlrun/session.hpp>

#include <atomic>
#include <optional>

#include "base/os/fd.hpp"
#include "rl/tracking/batch_log.hpp"
#include "rl/tracking/folder_lock.hpp"
#include "rl/tracking/ownership.hpp"
#include "rl/tracking/tensorboard.hpp"

namespace rlrun::rl {

class RunFolder {
 public:
  /// Locks and claims the folder. Throws, before it changes anything, if the folder is another
  /// run's.
  RunFolder(const std::filesystem::path& path, const Claim& claim);

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] BatchLog& batches() const { return batches_; }

  /// Appends to events.jsonl. It is thread-safe.
  void add_event(const Event& event) const;
  /// Adds an event, and also prints it to stderr.
  void announce(const std::string& kind, const std::string& text) const;

  void add_metrics(long step, const Metrics& metrics) const;
  void sync_metrics() const;
  /// Returns the last step in metrics.jsonl, or -1 if there is none.
  [[nodiscard]] long last_step() const;
  /// Removes the lines after `step` from metrics.jsonl, and any partly written last line. It then
  /// rewrites the TensorBoard event file to match, and later metrics go to both files. The batch
  /// log loses the evaluations of the removed steps.
  void cut_metrics(long step) const;

 private:
  void cut_lines(long step) const;
  [[nodiscard]] Fd open_file(const char* name) const;

  std::filesystem::path path_;
  std::optional<FolderLock> lock_;
  Fd events_;
  mutable BatchLog batches_{path_ / "batches"};
  mutable std::optional<EventFile> board_;
  /// The last step in metrics.jsonl. Each line of events.jsonl records it.
  mutable std::atomic<long> step_ = 0;
};

}  // namespace rlrun::rl
