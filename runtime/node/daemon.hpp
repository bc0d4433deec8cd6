// A node daemon's process.
#pragma once

#include <filesystem>

#include "placement/offer.hpp"
#include "runtime/link/greeting.hpp"
#include "runtime/link/sockets.hpp"
#include "runtime/node/lease.hpp"

namespace rlrun::node {

/// Which of UCX's transports may carry objects. Without any, they go over the links (A2).
enum class UcxUse { none, rdma, rdma_or_tcp };

struct NodeSpec {
  placement::Offer offer;
  Address head{};
  bool hosts_head = false;
  Duration node_timeout{};
  Duration join_timeout{};
  std::uint64_t launcher = 0;  ///< See `Join` in control.capnp.
  std::uint32_t attempt = 0;
  std::size_t store_bytes = 0;
  std::filesystem::path spill_folder{};
  std::string interface = "lo";
  UcxUse ucx = UcxUse::none;
  std::function<bool()> vouch_for_head{};  ///< On the head's node: see `Lease`.
};

/// Serves until the cluster ends, `lifeline` is readable or the lease is lost. Its status is then
/// an `Ending`. A byte on the lifeline says that the node is meant to go.
[[noreturn]] void run_daemon(NodeSpec node, const link::Credentials& credentials,
                             link::Listeners listeners, int lifeline);

}  // namespace rlrun::node
