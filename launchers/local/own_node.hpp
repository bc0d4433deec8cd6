// This host as a node: the launcher's handle on its daemon.
#pragma once

#include "launchers/local/launch.hpp"
#include "launchers/local/parent.hpp"
#include "runtime/discovery/head_client.hpp"
#include "runtime/node/daemon.hpp"

namespace rlrun::launchers {

/// A forked service, which ends in order when `end` is called or the launcher dies.
class Tethered {
 public:
  /// `body` gets a descriptor that becomes readable when it is to end.
  Tethered(Parent& parent, const char* name, const std::function<void(int lifeline)>& body);
  ~Tethered() { end(); }

  [[nodiscard]] Child& process() const { return process_; }
  void end();

 private:
  Pipe lifeline_ = make_pipe();
  Child& process_;
};

/// All but the head's address. `host` is this node's address, or empty if it stays to itself.
/// It throws for flags that this node cannot meet, so call it before starting anything.
node::NodeSpec describe_node(const Launch& launch, const std::string& host);

Tethered start_daemon(Parent& parent, const node::NodeSpec& node,
                      const link::Credentials& credentials, const std::string& host);

}  // namespace rlrun::launchers
