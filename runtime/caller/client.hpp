// The protocols of one driver or worker, joined up. It does no I/O but through its links.
#pragma once

#include "runtime/caller/caller.hpp"
#include "runtime/caller/channel_client.hpp"

namespace rlrun::caller {

class Client {
 public:
  struct Identity {
    ClientId client{};
    bool is_driver = false;
    int depth = 0;  ///< Above zero for a worker that runs tasks.
    std::uint64_t seed = 0;
    std::string machine{};  ///< Empty for that of its node.
  };

  Client(link::Io& io, link::RpcClient& head, wire::DriverInfo::Reader info,
         const Identity& identity);

  [[nodiscard]] NodeId node() const { return node_; }
  [[nodiscard]] const Address& daemon() const { return daemon_; }
  ChannelClient& channels_of(NodeId node, const Address& daemon, const std::string& hostname);

  const DriverId driver;
  const Duration node_timeout;
  IdSource ids;
  link::RpcClient& control;
  link::RpcClient directory;
  link::RpcClient store;
  refs::Holds holds;

 private:
  Context context_;

 public:
  Caller caller{context_};
  /// For what the head sends unasked, actors' states aside.
  link::RpcClient::Listener on_notice;
  /// Tells a new link to the head what else it must know.
  Action on_restate;
  /// A driver outlives its node's daemon, and goes on with the next.
  Action on_new_daemon;

 private:
  void follow(wire::DriverInfo::Reader info);

  NodeId node_;
  Address daemon_;
  std::map<NodeId, ChannelClient> channels_;
};

}  // namespace rlrun::caller
