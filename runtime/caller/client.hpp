// The connection of one driver or worker to the cluster. It ties together the RPC clients for the
// head and the object store, the process's object references, and its outgoing calls. All its I/O
// goes through the `link::Io` interface.
#pragma once

#include "runtime/caller/caller.hpp"
#include "runtime/caller/channel_client.hpp"

namespace rlrun::caller {

class Client {
 public:
  /// The settings that identify this process in the cluster.
  struct Identity {
    ClientId client{};
    bool is_driver = false;
    int depth = 0;  ///< The task nesting depth: above zero only in a task worker.
    std::uint64_t seed = 0;
    /// The id of the machine that this process runs on. If empty, it defaults to the node daemon's
    /// machine id.
    std::string machine{};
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
  /// Receives the head's unsolicited messages, except actor, group and driver updates.
  link::RpcClient::Listener on_notice;
  /// A callback that runs each time this process connects to the head. It lets other components
  /// resend their own state to the head.
  Action on_restate;
  /// A callback that runs when a driver reconnects because its node's daemon has been replaced.
  Action on_new_daemon;

 private:
  void follow(wire::DriverInfo::Reader info);

  NodeId node_;
  Address daemon_;
  std::map<NodeId, ChannelClient> channels_;
};

}  // namespace rlrun::caller
