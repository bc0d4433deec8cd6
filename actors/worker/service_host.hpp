// The worker's side of a service: it starts the program, probes it, and shares its fate.
#pragma once

#include "base/clock.hpp"
#include "base/process/child.hpp"
#include "runtime/wire/convert.hpp"

namespace rlrun::detail {

/// When the program fails, this process ends in the same way, so that the daemon tells the cause as
/// it does an actor's. It also ends, after the program, when the daemon asks for that.
class ServiceHost {
 public:
  /// Throws if the program cannot be started.
  ServiceHost(wire::Service::Reader service, const std::string& host, int incarnation);

  [[nodiscard]] const Address& endpoint() const { return endpoint_; }

  /// False if the program has ended with status 0 first. Throws if it is not ready in time.
  bool await_ready();
  /// Returns when the program has ended with status 0. Throws if it misses its probes. Both throw
  /// for the end of a permanent program.
  void watch();
  /// SIGTERM to the tree. Returns when it is gone, or the grace is over.
  void end_program() const;
  /// Until the daemon ends this worker.
  [[noreturn]] void idle() const;

 private:
  Child start(int incarnation);
  /// What is wrong, if anything.
  [[nodiscard]] std::optional<std::string> probe(Duration limit) const;
  /// Waits that long, unless there is news. Returns whether the program still runs.
  bool runs_after(Duration pause);

  wire::Kept<wire::Service> service_;
  Fd port_;
  Address endpoint_;
  Child program_;
};

}  // namespace rlrun::detail
