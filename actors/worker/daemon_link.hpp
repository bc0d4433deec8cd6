#pragma once

#include "actors/core/process.hpp"

namespace rlrun::detail {

/// A worker's connection to its node daemon, over which it reports its state and why it exits.
class DaemonLink {
 public:
  using Fill = std::function<void(wire::WorkerReport::Builder)>;

  explicit DaemonLink(Process& process)
      : process_(process),
        daemon_(process.loop.network(), process.daemon(), link::Target::workers, "the daemon") {}

  /// Sends a report to the node daemon. The caller must hold the event loop's lock. This is the
  /// exception in this class: its other functions must be called without that lock.
  void tell(const Fill& fill) { daemon_.tell(report(fill)); }
  /// Returns the last lines of this worker's stderr, quoted for an error message.
  std::string last_lines();
  /// Reports `why` to the daemon as the cause of death, and exits this process.
  [[noreturn]] void die_of(const std::string& why);
  /// Runs `step`. If it throws, this process exits with that error as its cause of death.
  void must(const char* otherwise, const Action& step);

 private:
  [[nodiscard]] link::RpcClient::Build report(Fill fill) const;

  Process& process_;
  link::RpcClient daemon_;
};

}  // namespace rlrun::detail
