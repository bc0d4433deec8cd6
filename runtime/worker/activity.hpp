// A worker's call statistics: totals by caller and method, and a timeline of the latest calls. It
// has no clock and does no I/O, and its memory is bounded.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/clock.hpp"
#include "runtime/coroutines/strand.hpp"
#include "runtime/wire/convert.hpp"

namespace rlrun::worker {

class Activity {
 public:
  static constexpr std::size_t kMaxSpans = 2048;

  explicit Activity(TimePoint start) : start_(start) {}

  /// Records the start of a call, and returns an id that is unique among the calls in progress. The
  /// method name must outlive this object. For a call that may suspend, `suspendable` must
  /// outlive the call.
  std::uint32_t begin(ClientId caller, const std::string& method, TimePoint now,
                      const coroutines::Suspendable* suspendable = nullptr);
  /// Records the end of a call, and returns how long it took.
  Duration end(std::uint32_t lane, bool failed, TimePoint now);

  /// Serializes the call statistics. If `in_full` is true, the output also has the timeline of
  /// recent calls and every call in progress. `wall` is the current time since the Unix epoch.
  void write(wire::Activity::Builder to, TimePoint now, Duration wall, bool in_full) const;

 private:
  struct Span {
    ClientId caller{};
    const std::string* method = nullptr;
    TimePoint start{}, end{};
    std::uint32_t lane = 0;
    bool failed = false;
    const coroutines::Suspendable* suspendable = nullptr;
  };
  struct Tally {
    std::uint64_t calls = 0, failures = 0;
    Duration time{};
    TimePoint last{};
  };

  /// Merges the statistics of all callers that have been idle for a long time into one anonymous
  /// entry per method. This bounds memory use as callers come and go.
  void merge_silent(TimePoint now);

  TimePoint start_;
  /// The calls in progress, indexed by the id that each was given when it started.
  std::vector<Span> running_;
  std::vector<std::uint32_t> free_lanes_;
  std::vector<Span> recent_;  ///< A ring buffer of the latest finished calls.
  std::uint64_t ended_ = 0;
  std::map<std::pair<ClientId, const std::string*>, Tally> tallies_;
  std::size_t tallies_after_merge_ = 0;
};

}  // namespace rlrun::worker
