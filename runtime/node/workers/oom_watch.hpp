// A detector that distinguishes the OOM killer's SIGKILLs from others. It has no clock and does no
// I/O.
//
// The kernel counts OOM kills for the whole machine, and names no victim. So a SIGKILL is
// attributed to the OOM killer if the count has risen in the last few seconds, and that rise has
// not already been attributed to another death.
#pragma once

#include <algorithm>
#include <deque>
#include <string_view>

#include "base/clock.hpp"
#include "base/text.hpp"

namespace rlrun::node {

class OomWatch {
 public:
  /// How long after an OOM kill a worker's death may still be attributed to it. A victim with much
  /// memory takes seconds to exit.
  static constexpr std::chrono::seconds kMemory{10};

  /// Returns the `oom_kill` count in the text of /proc/vmstat, or 0 if it has none.
  static std::uint64_t count_in(std::string_view vmstat) {
    for (const std::string& line : split(vmstat, '\n')) {
      constexpr std::string_view kKey = "oom_kill ";
      if (line.starts_with(kKey))
        return parse_number<std::uint64_t>(line.substr(kKey.size())).value_or(0);
    }
    return 0;
  }

  explicit OomWatch(std::uint64_t count) : explained_(count) {}

  /// Records the kernel's current count of OOM kills. Call it periodically, so that a worker's
  /// death is not attributed to an OOM kill that happened long before.
  void sample(TimePoint now, std::uint64_t count) {
    samples_.emplace_back(now, count);
    for (; now - samples_.front().first >= kMemory; samples_.pop_front()) {
      explained_ = std::max(explained_, samples_.front().second);
    }
  }

  /// Returns whether a process's death can be attributed to a recent OOM kill. Each OOM kill is
  /// attributed to at most one death. Call it for a process that died of a SIGKILL which the daemon
  /// did not send.
  bool claim(std::uint64_t count) {
    if (count <= explained_) return false;
    ++explained_;
    return true;
  }

 private:
  std::uint64_t explained_;
  std::deque<std::pair<TimePoint, std::uint64_t>> samples_;
};

}  // namespace rlrun::node
