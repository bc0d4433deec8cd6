// A process's client for the channels on one node. Each request takes effect at most once.
#pragma once

#include <set>

#include "runtime/caller/call.hpp"
#include "runtime/refs/reply_cache.hpp"

namespace rlrun::caller {

class ChannelClient {
 public:
  ChannelClient(const Context& context, NodeId node, Address daemon, const std::string& hostname);

  /// Sends a channel request, and returns its request number. `done` is called with the reply, but
  /// only after the daemon has recorded this process's holds on any objects in the reply.
  std::uint64_t ask(const link::RpcClient::Build& build, std::function<void(refs::Outcome)> done);
  /// Asks the node daemon to cancel a pending send or receive on a channel. The reply to that send
  /// or receive shows whether it completed or was cancelled.
  void withdraw(std::uint64_t request);

 private:
  void acknowledge(std::uint64_t request);
  /// While a request is pending, polls the head to check that the node hosting the channel is
  /// alive, and fails all requests if it is lost. An unresponsive node leaves its connections open,
  /// so the requests would otherwise wait forever.
  void watch_node(Duration pause);

  const Context& context_;
  NodeId node_;
  Address address_;
  bool resumes_;
  link::RpcClient daemon_;
  std::set<std::uint64_t> awaited_;
  bool is_watching_ = false;
};

}  // namespace rlrun::caller
