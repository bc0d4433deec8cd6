#pragma once

#include "actors/worker/daemon_link.hpp"
#include "actors/worker/service_host.hpp"

namespace rlrun::detail {

/// The main logic of a worker that hosts a service. It runs a `ServiceHost`, and reports to the
/// node daemon when the service's program has finished or failed.
class ServiceWorker {
 public:
  /// Starts the service's program, and returns once it is ready.
  ServiceWorker(Process& process, DaemonLink& daemon, wire::Service::Reader service);

  [[nodiscard]] const Address& endpoint() const { return host_->endpoint(); }
  /// Watches the program until this process ends.
  [[noreturn]] void watch();

 private:
  /// Runs `step`. If it throws an `Error`, the program gets SIGTERM and its grace period, and then
  /// this process exits with that error as its cause of death.
  void tend(const Action& step);
  /// Reports that the program has exited with status 0.
  [[noreturn]] void finish();

  Process& process_;
  DaemonLink& daemon_;
  std::optional<ServiceHost> host_;
};

}  // namespace rlrun::detail
