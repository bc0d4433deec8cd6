// What the head sees of a node: a real lease, and the links of a daemon's workers and store. No
// process is started, and no object has any bytes.
#pragma once

#include <fmt/format.h>

#include "runtime/node/common/lease.hpp"

namespace bench {

class StandInNode final : rlrun::node::Lease::Listener {
 public:
  using Action = rlrun::Action;
  /// The custom resource that only stand-ins have.
  static constexpr const char* kSlot = "slot";

  StandInNode(rlrun::link::Io& io, const rlrun::Address& head);

  void join(std::size_t slots, Action done);
  void depart();
  /// Each of these runs `done` when the head has answered all its requests.
  void announce(std::size_t objects, const Action& done);
  void hold(const StandInNode& home, const Action& done);
  void ping(const Action& done);

 private:
  struct Object {
    std::uint64_t id = 0;
    rlrun::NodeId home{};
  };

  void on_renewed(const rlrun::node::LeaseTerm& /*term*/) override {}
  void on_joined(rlrun::wire::Kept<rlrun::wire::ClusterInfo> cluster) override;
  void on_end(rlrun::node::Ending ending, const std::string& why) override;
  void on_command(rlrun::wire::Reader message);
  void on_directory_message(rlrun::wire::Reader message);
  static void write(capnp::List<rlrun::wire::Object>::Builder to, std::span<const Object> objects);

  rlrun::NodeId id_{rlrun::random_number() | 1U};
  rlrun::Address address_{fmt::format("{:x}", raw(id_)), "rlrun-stand-in", "127.0.0.1", 1};
  rlrun::node::Lease lease_;
  rlrun::link::RpcClient workers_;
  rlrun::link::RpcClient store_;
  Action on_joined_;
  std::vector<Object> own_;
  std::vector<Object> held_;
};

}  // namespace bench
