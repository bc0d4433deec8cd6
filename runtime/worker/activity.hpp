// A worker's call statistics: totals by caller and method, and a timeline of the latest calls. It
// has no clock and does no I/O, and its memory is bounded.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/clock.hpp"
#include "runtime/wire/convert.hpp"

namespace rlrun::worker {

/// Returns a method's name without its class, as inspection shows it: "add" for "Counter::add".
std::string without_class(const std::string& method);

class Activity {
 public:
  static constexpr std::size_t kMaxSpans = 2048;

  Activity(TimePoint start, std::size_t threads) : start_(start), running_(threads) {}

  /// Records the start of a call. `method` must outlive this object.
  void begin(std::uint32_t thread, ClientId caller, const std::string& method, TimePoint now) {
    running_[thread] = {caller, &method, now, now, thread};
  }
  void end(std::uint32_t thread, bool failed, TimePoint now);

  /// Writes the statistics. `wall` is the same moment as `now`, as time since the Unix epoch.
  void write(wire::Activity::Builder to, TimePoint now, Duration wall, bool with_recent) const;

 private:
  struct Span {
    ClientId caller{};
    const std::string* method = nullptr;
    TimePoint start{}, end{};
    std::uint32_t thread = 0;
    bool failed = false;
  };
  struct Tally {
    std::uint64_t calls = 0, failures = 0;
    Duration time{};
    TimePoint last{};
  };

  /// Merges the tallies of long-idle callers under a null id, to bound memory as callers come and
  /// go.
  void merge_silent(TimePoint now);

  TimePoint start_;
  std::vector<Span> running_;  ///< The running call of each thread.
  std::vector<Span> recent_;   ///< A ring buffer of the latest finished calls.
  std::uint64_t ended_ = 0;
  std::map<std::pair<ClientId, const std::string*>, Tally> tallies_;
  std::size_t tallies_after_merge_ = 0;
};

}  // namespace rlrun::worker
