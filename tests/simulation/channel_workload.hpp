// A driver's use of one channel, on any node. Each item that is sent must arrive exactly once.
#pragma once

#include "simulation/driver.hpp"

namespace rlrun::simulation {

class ChannelWorkload {
 public:
  explicit ChannelWorkload(Driver& driver) : driver_(driver) {}

  void do_something(std::vector<refs::FuturePtr> objects);
  /// Once nothing else is under way.
  void drain();

 private:
  void open(wire::NodeState::Reader node);
  void exchange(const link::RpcClient::Build& build,
                const std::function<void(const refs::Outcome&)>& done);
  void send(std::vector<refs::FuturePtr> objects);
  void receive(Duration limit, const std::function<void(bool got_one)>& done);

  Driver& driver_;
  World& world_ = driver_.stage.world;
  bool opening_ = false;
  caller::ChannelClient* service_ = nullptr;
  std::uint64_t channel_ = 0;
  bool in_doubt_ = false;  ///< A request has failed with its link.
  Token last_ = 0;
  std::set<Token> sent_, not_sent_, received_;
};

}  // namespace rlrun::simulation
