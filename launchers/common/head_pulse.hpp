// State that the head shares with its node's daemon, which answers heartbeats for it while the head
// is stopped, as by SIGSTOP (guarantee S7).
#pragma once

#include <atomic>

#include "base/clock.hpp"
#include "base/os/fd.hpp"
#include "base/process/process_status.hpp"
#include "objectstore/mapping/mapping.hpp"

namespace rlrun::launchers {

/// The head's pid, and when the daemon last answered for it. Both are in memory that the launcher's
/// forked children share, so they survive a restart of the head or the daemon.
class HeadPulse {
 public:
  void set_head(pid_t head) const { shared().head = head; }

  /// Returns whether the head is stopped, and if so records the time. The daemon calls it.
  [[nodiscard]] bool vouch() const {
    if (!status_of_process(shared().head).value_or(ProcessStatus{}).is_stopped()) return false;
    shared().vouched = ticks_of(monotonic_now());
    return true;
  }

  /// Returns when the daemon last answered for the head, on the monotonic clock. The head calls it.
  [[nodiscard]] TimePoint last_vouched() const { return time_at(shared().vouched); }

 private:
  struct Shared {
    std::atomic<pid_t> head;
    std::atomic<std::int64_t> vouched;
  };
  [[nodiscard]] Shared& shared() const {
    return *reinterpret_cast<Shared*>(memory_.bytes().data());
  }

  objectstore::Mapping memory_{
      make_memory_file("rlrun-pulse", std::string(sizeof(Shared), '\0')).get(), sizeof(Shared),
      objectstore::Mapping::Access::write};
};

}  // namespace rlrun::launchers
