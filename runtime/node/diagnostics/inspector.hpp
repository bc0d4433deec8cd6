// The service that reports this host's CPU and memory load to `rlrun dashboard`, and a worker's
// stack traces to `rlrun stack`.
#pragma once

#include "runtime/link/links.hpp"

namespace rlrun::node {

class Inspector final : link::Handler {
 public:
  explicit Inspector(link::Io& io) : io_(io) { io_.accept(link::Target::inspector, *this); }

 private:
  void on_message(LinkId link, wire::Reader message) override;
  void on_closed(LinkId /*link*/, const Failure& /*why*/) override {}

  link::Io& io_;
};

}  // namespace rlrun::node
