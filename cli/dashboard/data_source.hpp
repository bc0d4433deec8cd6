// The dashboard's data source: a running cluster with its training run, or a run's folder alone.
#pragma once

#include <filesystem>

#include "cli/inspect/cluster.hpp"
#include "cli/inspect/json.hpp"

namespace rlrun::cli {

class DataSource {
 public:
  /// The constructors throw if the cluster does not exist, or if the folder holds no training run.
  explicit DataSource(const Wanted& cluster);
  explicit DataSource(const std::filesystem::path& folder);

  /// Returns the dashboard's state as a JSON object with the fields `title`, `cluster` and `run`.
  /// If the cluster is unreachable, `cluster` is null and the field `problem` gives the reason.
  /// Later calls look the cluster up again, since its Slurm job may have been requeued.
  json::object state();
  /// Returns a JSON object with `lines`, the log lines from position `from` on, and `next`, the
  /// position to pass in the next call. Without `from`, or when showing a run's folder, `lines` is
  /// the tail of the log.
  json::object log(const std::string& pattern, std::optional<std::uint64_t> from);
  std::string timeline();
  /// Returns the run's folder, or an empty path if `state` has not found a run.
  [[nodiscard]] const std::filesystem::path& folder() const { return folder_; }

 private:
  Cluster& cluster();
  void refresh_run(wire::Status::Reader status);

  std::string title_;
  Wanted wanted_;  ///< The cluster to show; nullopt when only a folder is shown.
  std::optional<Cluster> cluster_;
  std::filesystem::path folder_;
  json::value run_;
  TimePoint run_due_{};
};

}  // namespace rlrun::cli
