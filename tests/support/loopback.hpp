// Clusters of several nodes on this host, which talk to each other as separate hosts' would:
// objects go by UCX or over links.
#pragma once

#include <list>

#include "support/running.hpp"

namespace rlrun::test {

/// A loopback port that no other test can get, and on which nothing listens yet.
class ReservedPort {
 public:
  ReservedPort();
  [[nodiscard]] std::string address() const { return "127.0.0.1:" + std::to_string(number_); }

 private:
  Fd socket_;
  int number_ = 0;
};

/// Blocks; it is for loopback only.
Fd connect_to_port(int port);

struct ClusterShape {
  int nodes = 1;
  Words flags{};
  Words wrapper{};  ///< A command that runs each launcher.
};

class LoopbackCluster {
 public:
  LoopbackCluster(const User& user, const ClusterShape& shape, const Words& program);

  Running& head() { return launchers_.front(); }
  Running& last() { return launchers_.back(); }

 private:
  ReservedPort port_;
  std::list<Running> launchers_;
};

}  // namespace rlrun::test
