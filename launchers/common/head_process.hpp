// The launcher's handle on the head.
#pragma once

#include <filesystem>

#include "base/os/temporary_folder.hpp"
#include "launchers/common/head_pulse.hpp"
#include "launchers/common/supervised_process.hpp"
#include "runtime/head/run_head.hpp"

namespace rlrun::launchers {

/// A head that dies is followed by another, at the same address and with the same journal (S4). The
/// launcher keeps the sockets, so whoever comes meanwhile waits.
class HeadProcess {
 public:
  /// `on_ending` runs in the head's process.
  HeadProcess(Subreaper& parent, head::ClusterSpec cluster, link::Credentials credentials,
              link::Listeners listeners, const HeadPulse& pulse, Action on_ending);

  /// To be called whenever a child has ended. Returns how the last head ended once there will be no
  /// other. Without `may_restart`, that is the first.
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
