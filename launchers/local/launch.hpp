// What the command line says about a launch.
#pragma once

#include <rlrun/duration.hpp>

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "placement/offer.hpp"

namespace rlrun::launchers {

struct Launch {
  std::vector<std::string> program{};
  placement::Overrides offer{};
  std::optional<std::size_t> store_bytes{};
  std::filesystem::path spill_folder{};
  std::filesystem::path log_folder{};
  std::string interface{};
  std::string name{};
  bool untrusted_network = false;
  Duration node_timeout = std::chrono::seconds(10);

  // For a launch on several nodes.
  std::string address{};
  std::optional<std::size_t> min_nodes{};
  Duration join_timeout = std::chrono::seconds(30);
};

}  // namespace rlrun::launchers
