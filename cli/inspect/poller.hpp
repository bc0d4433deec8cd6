// A helper for polling loops. It sleeps between tries, enforces a deadline, and after 10 s prints
// what the loop is waiting for.
#pragma once

#include <string>

#include "base/clock.hpp"

namespace rlrun::cli {

class Poller {
 public:
  Poller(TimePoint deadline, Duration interval) : deadline_(deadline), interval_(interval) {}

  /// Sleeps until the next polling attempt. Throws `Timeout` once the deadline has passed.
  void pause(const std::string& awaited, const std::string& why);

 private:
  TimePoint deadline_;
  Duration interval_;
  TimePoint notice_ = deadline_after(std::chrono::seconds(10));
};

}  // namespace rlrun::cli
