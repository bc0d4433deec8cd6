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

/// The part of a worker's state that the node daemon can read even if the worker is unresponsive.
struct Observation {
  bool is_stopped = false;
  std::vector<CallId> running{};
};

/// A watchdog that decides when to kill a worker because a call has run past its time limit. It
/// reads no clock and does no I/O.
class LimitWatch {
 public:
  /// How much longer than a call's time limit the watchdog waits before it kills the worker. The
  /// delay lets a worker that is still responsive handle the overdue call itself first.
  static constexpr Duration kGrace = std::chrono::seconds(2);

  explicit LimitWatch(Duration limit) : limit_(limit) {}

  [[nodiscard]] Duration limit() const { return limit_; }
  /// Returns the interval at which the node daemon should poll the worker's state.
  [[nodiscard]] Duration interval() const {
    return std::clamp<Duration>(limit_ / 4, std::chrono::milliseconds(250),
                                std::chrono::seconds(5));
  }

  /// Returns nullopt if the worker may keep running. Otherwise the worker must be killed, and the
  /// result lists its calls that ran past the time limit. That list is empty for an idle worker
  /// that stayed suspended past the limit, which is killed because it would never start its queued
  /// calls.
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
