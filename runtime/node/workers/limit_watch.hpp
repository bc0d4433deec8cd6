// Enforces a worker's call limit, the longest that one call may run, from outside the worker
// (guarantee S3).
//
// Normally a worker enforces the limit itself, and asks to be killed if an overdue call does not
// stop. This watchdog covers a suspended or deadlocked worker, which cannot do that.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "base/clock.hpp"
#include "runtime/wire/convert.hpp"

namespace rlrun::node {

/// A worker's state as its daemon can read it without the worker's cooperation.
struct Observation {
  bool is_stopped = false;
  std::vector<CallId> running{};
};

/// A watchdog that decides when a worker has exceeded its call limit. It has no clock and does no
/// I/O.
class LimitWatch {
 public:
  /// How long the watchdog waits past the call limit. It is longer than the time that a worker
  /// gives an overdue call to stop, so that a responsive worker acts first.
  static constexpr Duration kGrace = std::chrono::seconds(2);

  explicit LimitWatch(Duration limit) : limit_(limit) {}

  [[nodiscard]] Duration limit() const { return limit_; }
  /// Returns how often `observe` should be called.
  [[nodiscard]] Duration interval() const {
    return std::clamp<Duration>(limit_ / 4, std::chrono::milliseconds(250),
                                std::chrono::seconds(5));
  }

  /// Returns the calls that have exceeded the limit if the worker must be killed, and otherwise
  /// nullopt. The list may be empty: a worker that stays suspended past the limit is killed even
  /// with no running call, since it would never start its queued calls.
  std::optional<std::vector<CallId>> observe(const Observation& seen, TimePoint now) {
    const auto is_over = [&](TimePoint since) {
      return now >= later(later(since, limit_), kGrace);
    };
    stopped_since_ = seen.is_stopped ? std::min(stopped_since_, now) : kNever;
    std::map<CallId, TimePoint> running;
    std::vector<CallId> overdue;
    for (const CallId& call : seen.running) {
      running[call] = running_since_.try_emplace(call, now).first->second;
      if (is_over(running[call])) overdue.push_back(call);
    }
    running_since_ = std::move(running);
    if (overdue.empty() && !is_over(stopped_since_)) return std::nullopt;
    return overdue;
  }

 private:
  Duration limit_;
  TimePoint stopped_since_ = kNever;
  std::map<CallId, TimePoint> running_since_;
};

}  // namespace rlrun::node
