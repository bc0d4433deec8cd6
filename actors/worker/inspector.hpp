// The inspector answers the CLI's queries about a worker's methods, activity and frames. It can
// run on the I/O thread, so it answers even while the worker's call threads are busy.
#pragma once

#include "actors/worker/executor.hpp"
#include "runtime/link/links.hpp"
#include "runtime/worker/activity.hpp"

namespace rlrun::detail {

class Inspector final : public link::Handler {
 public:
  Inspector(link::Io& io, ClientId self, Executor& executor, const worker::Activity& activity)
      : io_(io), self_(self), executor_(executor), activity_(activity) {}

 private:
  void on_message(LinkId link, wire::Reader message) override;
  void on_closed(LinkId /*link*/, const Failure& /*why*/) override {}

  link::Io& io_;
  ClientId self_;
  Executor& executor_;
  const worker::Activity& activity_;
};

}  // namespace rlrun::detail
