// What a dashboard shows: a running cluster with its run, or a run's folder alone.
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

  /// `title`, `cluster` and `run`. Once the cluster is silent, that is null and `problem` says why.
  /// It is looked for again each time, since a job may be requeued.
  json::object state();
  /// `lines`, and `next` for the next call. Without `from`, or in a folder, they are the last ones.
  json::object log(const std::string& pattern, std::optional<std::uint64_t> from);
  std::string timeline();

 private:
  Cluster& cluster();
  void refresh_run(wire::Status::Reader status);

  std::string title_;
  Wanted wanted_;  ///< Nothing for a folder.
  std::optional<Cluster> cluster_;
  std::filesystem::path folder_;
  json::value run_;
  TimePoint run_due_{};
};

}  // namespace rlrun::cli
