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
  std::uint64_t launcher = 0;  ///< The launcher's id; see `Join` in control.capnp.
  std::uint32_t attempt = 0;
  std::size_t store_bytes = 0;
  std::filesystem::path spill_folder{};
  std::string interface = "lo";
  UcxUse ucx = UcxUse::none;
  std::function<bool()> vouch_for_head{};  ///< Set only on the head's node; see `Lease`.
};

}  // namespace rlrun::node
