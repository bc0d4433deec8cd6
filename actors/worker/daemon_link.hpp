#pragma once

#include "actors/core/process.hpp"

namespace rlrun::detail {

/// A worker's link to its daemon, on which it reports its state and the cause of its death.
class DaemonLink {
 public:
  using Fill = std::function<void(wire::WorkerReport::Builder)>;

  explicit DaemonLink(Process& process)
      : process_(process),
        daemon_(process.loop.network(), process.daemon(), link::Target::workers, "the daemon") {}

  /// Sends a report. Only this function needs the loop's lock; the others must not have it.
  void tell(const Fill& fill) { daemon_.tell(report(fill)); }
  /// Returns the last lines of this worker's stderr, quoted for an error message.
  std::string last_lines();
  /// Ends this incarnation, with `why` as its cause of death.
  [[noreturn]] void die_of(const std::string& why);
  /// Runs `step`; if it throws, this incarnation dies with that error as its cause.
  void must(const char* otherwise, const Action& step);

 private:
  [[nodiscard]] link::RpcClient::Build report(Fill fill) const;

  Process& process_;
  link::RpcClient daemon_;
};

}  // namespace rlrun::detail
