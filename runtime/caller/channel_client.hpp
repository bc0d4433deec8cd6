// A process's client for the channels on one node. Each request takes effect at most once.
#pragma once

#include <set>

#include "runtime/caller/call.hpp"
#include "runtime/refs/reply_cache.hpp"

namespace rlrun::caller {

class ChannelClient {
 public:
  ChannelClient(const Context& context, NodeId node, Address daemon, const std::string& hostname);

  /// Sends a request, and returns its number. `done` gets the answer once the head has recorded
  /// this process's references to the objects in it.
  std::uint64_t ask(const link::RpcClient::Build& build, std::function<void(refs::Outcome)> done);
  /// Asks the daemon to cancel a pending send or receive. The answer to that original request then
  /// says whether it took effect.
  void withdraw(std::uint64_t request);

 private:
  void acknowledge(std::uint64_t request);
  /// While a request stays unanswered, polls the head for the state of the channel's node, and
  /// fails all requests if that node is lost. A node that goes silent does not close its links, so
  /// the requests would otherwise keep waiting.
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
