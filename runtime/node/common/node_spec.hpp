// The settings with which a launcher starts a node daemon.
#pragma once

#include <filesystem>
#include <functional>

#include "base/clock.hpp"
#include "placement/node_resources.hpp"
#include "runtime/wire/convert.hpp"

namespace rlrun::node {

/// Which of UCX's transports may carry objects. With `none`, objects go over the cluster's TLS
/// links (guarantee A2).
enum class UcxUse { none, rdma, rdma_or_tcp };

struct NodeSpec {
  placement::NodeResources offer;
  Address head{};
  bool hosts_head = false;
  Duration node_timeout{};
  Duration join_timeout{};
  /// The id of the launcher process that started this daemon. It stays the same when the launcher
  /// restarts the daemon.
  std::uint64_t launcher = 0;
  std::uint32_t attempt = 0;
  std::size_t store_bytes = 0;
  std::filesystem::path spill_folder{};
  std::string interface = "lo";
  UcxUse ucx = UcxUse::none;
  /// A callback that returns whether the head process is suspended. It is set only on the head
  /// node, whose daemon answers other nodes' heartbeats during such a suspension.
  std::function<bool()> vouch_for_head{};
};

}  // namespace rlrun::node
