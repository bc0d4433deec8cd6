// A node daemon's process.
#pragma once

#include <filesystem>

#include "placement/offer.hpp"
#include "runtime/link/greeting.hpp"
#include "runtime/link/sockets.hpp"

namespace rlrun::node {

struct NodeSpec {
  placement::Offer offer;
  Address head{};
  bool hosts_head = false;
  Duration node_timeout{};
  std::size_t store_bytes = 0;
  std::filesystem::path spill_folder{};
  std::string interface = "lo";
  bool uses_ucx = false;  ///< Otherwise objects travel over links.
};

/// Serves until the cluster ends or `lifeline` is readable (status 0), or the head is lost (1).
[[noreturn]] void run_daemon(NodeSpec node, const link::Credentials& credentials,
                             link::Listeners listeners, int lifeline);

}  // namespace rlrun::node
