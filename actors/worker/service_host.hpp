// Runs a service, which is an external program such as an HTTP server, as a worker's child process.
#pragma once

#include "base/clock.hpp"
#include "base/process/child.hpp"
#include "runtime/wire/convert.hpp"

namespace rlrun::detail {

/// Starts a service as a child process, and probes its health. When the child fails, this worker
/// exits with the same status or signal, so that the node daemon reports the cause as it does for
/// an actor. When the daemon asks this worker to exit, the worker terminates the child first.
class ServiceHost {
 public:
  /// Starts the service's process, and throws if it cannot.
  ServiceHost(wire::Service::Reader service, const std::string& host, int incarnation);

  [[nodiscard]] const Address& endpoint() const { return endpoint_; }

  /// Waits until the service is ready. Returns false if its process exits with status 0 first.
  /// Throws if it is not ready in time.
  bool await_ready();
  /// Probes the service's health until its process exits with status 0. Throws if too many probes
  /// fail in a row. For a service configured as permanent, an exit with status 0 is an error too,
  /// and throws both here and in `await_ready`.
  void watch();
  /// Sends SIGTERM to the service's process tree. Returns when all of those processes have exited,
  /// or when the shutdown grace period has expired.
  void end_program() const;
  /// Blocks until the node daemon asks this worker to exit. It then terminates the service's
  /// process and exits.
  [[noreturn]] void idle() const;

 private:
  Child start(int incarnation);
  /// Sends one health probe. Returns why it failed, or nullopt if it succeeded.
  [[nodiscard]] std::optional<std::string> probe(Duration limit) const;
  /// Sleeps for `pause`, but wakes early if the service's process exits or the node daemon asks
  /// this worker to exit. Returns whether the service's process is still running.
  bool runs_after(Duration pause);

  wire::Kept<wire::Service> service_;
  Fd port_;
  Address endpoint_;
  std::string bound_;  ///< The address on which the program is to listen.
  Child program_;
};

}  // namespace rlrun::detail
