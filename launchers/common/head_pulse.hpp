// What the head shares with its deputy, which answers heartbeats while it is stopped (S7).
#pragma once

#include <atomic>

#include "base/clock.hpp"
#include "base/os/fd.hpp"
#include "base/process/process_status.hpp"
#include "objectstore/mapping/mapping.hpp"

namespace rlrun::launchers {

/// It is memory that the launcher's forked children share, so it outlasts any head and any daemon.
class HeadPulse {
 public:
  void set_head(pid_t head) const { shared().head = head; }

  /// In the deputy. False unless the head is stopped.
  [[nodiscard]] bool vouch() const {
    if (!status_of_process(shared().head).value_or(ProcessStatus{}).is_stopped()) return false;
    shared().vouched = ticks_of(monotonic_now());
    return true;
  }

  /// In the head: when the deputy last answered for it, on the monotonic clock.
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
