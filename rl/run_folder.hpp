// The files of a run.
#pragma once

#include <rlrun/resources.hpp>
#include <rlrun/rl/data.hpp>
#include <rlrun/session.hpp>

#include "base/fd.hpp"
#include "rl/read_config.hpp"

namespace rlrun::rl {

class RunFolder {
 public:
  /// Moves an earlier run's files aside. Throws if a live run has the folder.
  RunFolder(const ResolvedConfig& settings, const std::vector<Node>& nodes);

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

  /// May be called from any thread.
  void add_event(const Event& event) const;
  void add_metrics(long step, const Metrics& metrics);
  [[nodiscard]] std::size_t metrics_length() const { return metrics_length_; }
  void cut_metrics(std::size_t length);

 private:
  [[nodiscard]] Fd open_file(const char* name) const;
  void move_earlier_run() const;

  std::filesystem::path path_;
  Fd lock_;
  Fd events_;
  Fd metrics_;
  std::size_t metrics_length_ = 0;
};

}  // namespace rlrun::rl
