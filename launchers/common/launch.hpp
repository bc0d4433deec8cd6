// The settings of a launch, from the command line.
#pragma once

#include <rlrun/duration.hpp>

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "placement/node_resources.hpp"

namespace rlrun::launchers {

/// How long drivers get to stop by default, which is enough for a large model's checkpoint.
inline constexpr std::chrono::minutes kCheckpointGrace{10};

struct Launch {
  /// The user's command line. If it is empty, the cluster stays up until it is told to end.
  std::vector<std::string> program{};
  placement::Overrides offer{};
  std::optional<std::size_t> store_bytes{};
  std::filesystem::path spill_folder{};
  std::filesystem::path log_folder{};
  std::string interface{};
  std::string name{};
  bool trusted_network = false;
  /// Marks this node's network as untrusted, even if `trusted_network` is set. It is set for a
  /// cloud node that has a public address.
  bool untrusted_network = false;
  Duration node_timeout = std::chrono::seconds(10);

  std::string container{};  ///< The Apptainer image in which each node's processes run.
  std::vector<std::filesystem::path> container_mounts{};

  // Settings for a launch on several nodes.
  std::string address{};
  std::optional<std::size_t> min_nodes{};
  Duration join_timeout = std::chrono::seconds(30);
  /// The limit for the first meeting in a container, whose image each node may first have to
  /// import.
  Duration import_timeout = std::chrono::minutes(15);
  /// If too few nodes join, run the user's command anyway and fail the launch afterwards.
  bool goes_on_short = false;
  std::string hosts{};
  std::filesystem::path host_file{};
  std::filesystem::path cloud_file{};

  // Settings that apply only inside a Slurm job.
  std::vector<std::string> srun_options{};
  std::vector<std::pair<std::string, std::string>> labels_by_rank{};
  std::optional<Duration> stop_before{};
  std::size_t max_requeues = 100;

  // Settings that a launcher chooses for this node. No command-line flag sets them.
  std::string pool{};
  /// Whether this node exists only to launch the other nodes. If so, the scheduler places work here
  /// only when that work names this node by its id or its `hostname` label.
  bool only_by_name = false;
};

}  // namespace rlrun::launchers
