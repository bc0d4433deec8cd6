// Tells the kernel's kills for want of memory from other SIGKILLs. It has no clock and does no I/O.
//
// The kernel counts those kills for the whole machine, and names no victim. A SIGKILL is taken for
// one if the count has risen in the last few seconds, and no other death has been matched with
// that.
#pragma once

#include <algorithm>
#include <deque>
#include <string_view>

#include "base/clock.hpp"
#include "base/text.hpp"

namespace rlrun::node {

class OomWatch {
 public:
  /// A victim with much memory takes some seconds to be gone.
  static constexpr std::chrono::seconds kMemory{10};

  /// From the text of /proc/vmstat.
  static std::uint64_t count_in(std::string_view vmstat) {
    for (const std::string& line : split(vmstat, '\n')) {
      constexpr std::string_view kKey = "oom_kill ";
      if (line.starts_with(kKey))
        return parse_number<std::uint64_t>(line.substr(kKey.size())).value_or(0);
    }
    return 0;
  }

  explicit OomWatch(std::uint64_t count) : explained_(count) {}

  /// To be called now and then, so that old kills are forgotten.
  void sample(TimePoint now, std::uint64_t count) {
    samples_.emplace_back(now, count);
    for (; now - samples_.front().first >= kMemory; samples_.pop_front()) {
      explained_ = std::max(explained_, samples_.front().second);
    }
  }

  /// For a process that has died of a SIGKILL which we did not send.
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
