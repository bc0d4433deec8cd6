// What the command line says about a launch.
#pragma once

#include <rlrun/duration.hpp>

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "placement/node_resources.hpp"

namespace rlrun::launchers {

struct Launch {
  std::vector<std::string> program{};  ///< Without one, the cluster stays until it is told to end.
  placement::Overrides offer{};
  std::optional<std::size_t> store_bytes{};
  std::filesystem::path spill_folder{};
  std::filesystem::path log_folder{};
  std::string interface{};
  std::string name{};
  bool trusted_network = false;
  bool untrusted_network = false;  ///< It wins, for a cloud's node that has a public address.
  Duration node_timeout = std::chrono::seconds(10);

  // For a launch on several nodes.
  std::string address{};
  std::optional<std::size_t> min_nodes{};
  Duration join_timeout = std::chrono::seconds(30);
  bool goes_on_short = false;  ///< Too few nodes fail the launch only after its program has run.
  std::string hosts{};
  std::filesystem::path host_file{};
  std::filesystem::path cloud_file{};

  // In a Slurm job.
  std::vector<std::string> srun_options{};
  std::vector<std::pair<std::string, std::string>> labels_by_rank{};
  std::optional<Duration> stop_before{};
  std::size_t max_requeues = 100;

  // What a launcher has settled for this node.
  std::string pool{};
  bool only_by_name = false;
};

}  // namespace rlrun::launchers
