#pragma once

#include "actors/worker/daemon_link.hpp"
#include "actors/worker/service_host.hpp"

namespace rlrun::detail {

/// The main logic of a worker that hosts a service. It runs a `ServiceHost`, and reports to the
/// node daemon when the service's child process has finished or failed.
class ServiceWorker {
 public:
  /// Starts the service's child process, and returns once the service is ready.
  ServiceWorker(Process& process, DaemonLink& daemon, wire::Service::Reader service);

  [[nodiscard]] const Address& endpoint() const { return host_->endpoint(); }
  /// Monitors the service's child process until it ends. This function never returns.
  [[noreturn]] void watch();

 private:
  /// Runs the given function. If that throws an `Error`, the service's child process gets SIGTERM
  /// and a grace period to exit. This worker then exits, and reports the error as its cause of
  /// death.
  void tend(const Action& step);
  /// Tells the node daemon that the service's child process has exited with status 0.
  [[noreturn]] void finish();

  Process& process_;
  DaemonLink& daemon_;
  std::optional<ServiceHost> host_;
};

}  // namespace rlrun::detail
