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
  /// this process's holds on the objects in it.
  std::uint64_t ask(const link::RpcClient::Build& build, std::function<void(refs::Outcome)> done);
  /// Asks the daemon to give up a send or a receive. Its answer then says whether it took effect.
  void withdraw(std::uint64_t request);

 private:
  void acknowledge(std::uint64_t request);
  /// Polls the head about the node while a request stays unanswered, and fails all requests if the
  /// node is lost. A node that falls silent closes no link, so a wait would not notice by itself.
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
