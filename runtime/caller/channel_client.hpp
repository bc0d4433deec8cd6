// A process's client for the channels on one node. Each request takes effect at most once.
#pragma once

#include <set>

#include "runtime/caller/call.hpp"
#include "runtime/refs/reply_cache.hpp"

namespace rlrun::caller {

class ChannelClient {
 public:
  ChannelClient(const Context& context, Address daemon, const std::string& hostname);

  /// Sends a request. `done` gets the answer once the head has recorded this process's holds on the
  /// objects in it.
  void ask(const link::RpcClient::Build& build, std::function<void(refs::Outcome)> done);
  /// Fails all pending requests.
  void on_node_lost() { daemon_.close(); }

 private:
  void acknowledge(std::uint64_t request);

  refs::Holds& holds_;
  Address address_;
  bool resumes_;
  link::RpcClient daemon_;
  std::set<std::uint64_t> awaited_;
};

}  // namespace rlrun::caller
