// State shared between the head process and the node daemon on the same host. While the head is
// paused, for example by SIGSTOP, that daemon answers heartbeats on its behalf (guarantee S7).
#pragma once

#include <atomic>

#include "base/clock.hpp"
#include "base/os/fd.hpp"
#include "base/process/process_status.hpp"
#include "objectstore/mapping/mapping.hpp"

namespace rlrun::launchers {

/// Shared memory that holds the head's pid, and the time at which the node daemon last answered a
/// heartbeat on the head's behalf. The launcher's forked children inherit the memory, so both
/// values survive a restart of the head or the daemon.
class HeadPulse {
 public:
  void set_head(pid_t head) const { shared().head = head; }

  /// Returns whether the head is paused, as by SIGSTOP. The node daemon calls this before it
  /// answers a heartbeat on the head's behalf, so a true result also records the current time.
  [[nodiscard]] bool vouch() const {
    if (!status_of_process(shared().head).value_or(ProcessStatus{}).is_stopped()) return false;
    shared().vouched = ticks_of(monotonic_now());
    return true;
  }

  /// Returns when the node daemon last answered a heartbeat on the head's behalf, on the monotonic
  /// clock. The head calls this.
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
