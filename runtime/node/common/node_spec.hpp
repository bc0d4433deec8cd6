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
  /// The id of the launcher, which is the same for all daemons that it starts. See `Join` in
  /// control.capnp.
  std::uint64_t launcher = 0;
  std::uint32_t attempt = 0;
  std::size_t store_bytes = 0;
  std::filesystem::path spill_folder{};
  std::string interface = "lo";
  UcxUse ucx = UcxUse::none;
  /// Returns whether the head's process is suspended. While it is, this daemon answers the other
  /// nodes' heartbeats on the head's behalf. The callback is set only on the head's node; see the
  /// constructor of `node::Lease`.
  std::function<bool()> vouch_for_head{};
};

}  // namespace rlrun::node
