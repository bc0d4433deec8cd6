// The worker's side of a service.
#pragma once

#include "base/clock.hpp"
#include "base/process/child.hpp"
#include "runtime/wire/convert.hpp"

namespace rlrun::detail {

/// Starts a service's program as a child process, and probes its health. When the program fails,
/// this process exits with the same status or signal, so that the daemon reports the cause as it
/// does for an actor. When the daemon asks this process to end, it ends the program first.
class ServiceHost {
 public:
  /// Throws if the program cannot be started.
  ServiceHost(wire::Service::Reader service, const std::string& host, int incarnation);

  [[nodiscard]] const Address& endpoint() const { return endpoint_; }

  /// Waits until the program is ready. Returns false if it exits with status 0 first. Throws if it
  /// is not ready in time.
  bool await_ready();
  /// Probes the program's health until it exits with status 0. Throws if too many probes fail in a
  /// row. If `Program::permanent` is set, this and `await_ready` throw on exit status 0 too.
  void watch();
  /// Sends SIGTERM to the program's process tree. Returns when the tree is gone, or the grace
  /// period is over.
  void end_program() const;
  /// Blocks until the daemon asks this worker to end, and then ends the program and exits.
  [[noreturn]] void idle() const;

 private:
  Child start(int incarnation);
  /// Sends one health probe. Returns why it failed, or nullopt if it succeeded.
  [[nodiscard]] std::optional<std::string> probe(Duration limit) const;
  /// Waits for `pause`, or until the program exits or the daemon asks this worker to end. Returns
  /// whether the program still runs.
  bool runs_after(Duration pause);

  wire::Kept<wire::Service> service_;
  Fd port_;
  Address endpoint_;
  Child program_;
};

}  // namespace rlrun::detail
