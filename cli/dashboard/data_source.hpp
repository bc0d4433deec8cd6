// The dashboard's data source: a running cluster with its training run, or a run's folder alone.
#pragma once

#include <filesystem>

#include "cli/inspect/cluster.hpp"
#include "cli/inspect/json.hpp"

namespace rlrun::cli {

class DataSource {
 public:
  /// These throw if there is no such cluster, or no run in that folder.
  explicit DataSource(const Wanted& cluster);
  explicit DataSource(const std::filesystem::path& folder);

  /// Returns an object with `title`, `cluster` and `run`. While the cluster does not answer,
  /// `cluster` is null and `problem` says why. Each call then looks for it again, since a job may
  /// be requeued.
  json::object state();
  /// Returns an object with the log's `lines`, and `next`, the `from` for the next call. Without
  /// `from`, or for a run's folder, they are the last lines.
  json::object log(const std::string& pattern, std::optional<std::uint64_t> from);
  std::string timeline();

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
