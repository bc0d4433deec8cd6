// One node's channels, as a process reaches them. Each request takes effect at most once.
#pragma once

#include <set>

#include "runtime/caller/call.hpp"
#include "runtime/refs/reply_cache.hpp"

namespace rlrun::caller {

class ChannelClient {
 public:
  ChannelClient(const Context& context, Address daemon, const std::string& hostname);

  /// `done` runs once this process is on record for the objects in the answer.
  void ask(const link::RpcClient::Build& build, std::function<void(refs::Outcome)> done);
  /// Fails what has been asked so far.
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
