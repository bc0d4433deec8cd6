#include "launchers/common/head_process.hpp"

#include <unistd.h>

#include "base/log.hpp"

namespace rlrun::launchers {

HeadProcess::HeadProcess(Subreaper& parent, head::ClusterSpec cluster,
                         link::Credentials credentials, link::Listeners listeners,
                         const HeadPulse& pulse, Action on_ending)
    : cluster_(std::move(cluster)),
      credentials_(std::move(credentials)),
      listeners_(std::move(listeners)),
      head_(parent, "rlrun-head", {listeners_.local.get(), listeners_.remote.get()},
            [this, &pulse, on_ending = std::move(on_ending)](int lifeline) -> int {
              pulse.set_head(getpid());
              cluster_.last_vouched = [&pulse] { return pulse.last_vouched(); };
              head::run_head(cluster_, credentials_, std::move(listeners_),
                             journal_.path() / "journal.db", lifeline, [&] {
                               // When the cluster ends, delete the journal and run `on_ending` in
                               // the head's process, since the launcher may be dead by then.
                               journal_.remove();
                               on_ending();
                             });
            }) {}

std::optional<std::string> HeadProcess::tend(bool may_restart) {
  const auto status = head_.status();
  if (!status) return std::nullopt;
  cluster_.last_head = "the head " + status->describe();
  if (may_restart && listeners_.local && head_.restart()) {
    report(cluster_.last_head + "; starting it again");
    return std::nullopt;
  }
  listeners_ = {};
  return cluster_.last_head;
}

void HeadProcess::end() {
  // Close the launcher's copies of the listening sockets, so that the sockets close when the head
  // exits. Clients then know not to wait for a restart.
  listeners_ = {};
  head_.end();
}

}  // namespace rlrun::launchers
