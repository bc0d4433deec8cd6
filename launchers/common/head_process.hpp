// Starts and supervises the cluster's head process, as a child of the launcher.
#pragma once

#include <filesystem>

#include "base/os/temporary_folder.hpp"
#include "launchers/common/head_pulse.hpp"
#include "launchers/common/supervised_process.hpp"
#include "runtime/head/run_head.hpp"

namespace rlrun::launchers {

/// Runs the head, and restarts it at the same address and with the same journal if it dies
/// (guarantee S4). The launcher keeps the listening sockets open, so clients that connect meanwhile
/// wait.
class HeadProcess {
 public:
  /// `on_ending` runs when the cluster ends, in the head's process and not in the launcher's.
  HeadProcess(Subreaper& parent, head::ClusterSpec cluster, link::Credentials credentials,
              link::Listeners listeners, const HeadPulse& pulse, Action on_ending);

  /// Restarts the head process if it has died and `may_restart` is set. Call this whenever a child
  /// process has exited. If the head has ended and will not be restarted, returns a description of
  /// how it ended.
  std::optional<std::string> tend(bool may_restart);
  void end();

 private:
  head::ClusterSpec cluster_;
  link::Credentials credentials_;
  link::Listeners listeners_;
  TemporaryFolder journal_{"journal"};
  SupervisedProcess head_;
};

}  // namespace rlrun::launchers
