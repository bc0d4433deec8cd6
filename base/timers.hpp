#pragma once

#include <map>
#include <set>

#include "base/clock.hpp"

namespace rlrun {

/// A set of cancellable timers. Timers set directly on a `Clock` cannot be cancelled, so unneeded
/// long timeouts would pile up there. This class multiplexes its timers onto a few `Clock` timers,
/// and must not be destroyed while any of those can still fire.
class Timers {
 public:
  using Id = std::pair<TimePoint, std::uint64_t>;

  explicit Timers(Clock& clock) : clock_(clock) {}

  /// Runs `action` at `when`, which may be `kNever`.
  Id at(TimePoint when, Action action) {
    if (when == kNever) return {};
    const Id id{when, ++last_};
    actions_.emplace_hint(actions_.end(), id, std::move(action));
    set_alarm();
    return id;
  }
  /// Cancels a timer. Does nothing if it has run, or if `id` is default-constructed.
  void cancel(const Id& id) { actions_.erase(id); }

 private:
  void set_alarm() {
    if (actions_.empty()) return;
    const TimePoint when = actions_.begin()->first.first;
    if (!alarms_.empty() && *alarms_.begin() <= when) return;
    alarms_.insert(when);
    clock_.after(std::max(when - clock_.now(), Duration::zero()), [this, when] { ring(when); });
  }

  void ring(TimePoint alarm) {
    const TimePoint now = clock_.now();
    while (!actions_.empty() && actions_.begin()->first.first <= now) {
      actions_.extract(actions_.begin()).mapped()();
    }
    alarms_.erase(alarm);
    set_alarm();
  }

  Clock& clock_;
  std::map<Id, Action> actions_;
  std::set<TimePoint> alarms_;  ///< The deadlines of the pending timers on the underlying clock.
  std::uint64_t last_ = 0;
};

}  // namespace rlrun
