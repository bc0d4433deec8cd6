#include "runtime/worker/activity.hpp"

namespace rlrun::worker {
namespace {

constexpr std::size_t kFewTallies = 64;
constexpr std::chrono::seconds kSilence{60};

}  // namespace

std::uint32_t Activity::begin(ClientId caller, const std::string& method, TimePoint now,
                              const coroutines::Suspendable* suspendable) {
  if (free_lanes_.empty()) {
    free_lanes_.push_back(running_.size());
    running_.emplace_back();
  }
  const std::uint32_t lane = free_lanes_.back();
  free_lanes_.pop_back();
  running_[lane] = {caller, &method, now, now, lane, false, suspendable};
  return lane;
}

Duration Activity::end(std::uint32_t lane, bool failed, TimePoint now) {
  Span span = std::exchange(running_[lane], {});
  free_lanes_.push_back(lane);
  span.suspendable = nullptr;
  span.end = now;
  span.failed = failed;
  (recent_.size() < kMaxSpans ? recent_.emplace_back() : recent_[ended_ % kMaxSpans]) = span;
  ++ended_;

  Tally& tally = tallies_[{span.caller, span.method}];
  tally = {tally.calls + 1, tally.failures + (failed ? 1 : 0), tally.time + (now - span.start),
           now};
  if (tallies_.size() > kFewTallies + 2 * tallies_after_merge_) merge_silent(now);
  return now - span.start;
}

void Activity::merge_silent(TimePoint now) {
  for (const auto& [key, tally] : std::exchange(tallies_, {})) {
    Tally& into = tallies_[{now - tally.last < kSilence ? key.first : ClientId{}, key.second}];
    into = {into.calls + tally.calls, into.failures + tally.failures, into.time + tally.time,
            tally.last};
  }
  tallies_after_merge_ = tallies_.size();
}

void Activity::write(wire::Activity::Builder to, TimePoint now, Duration wall, bool in_full) const {
  to.setAge(Duration(now - start_).count());
  auto tallies = to.initTallies(tallies_.size());
  for (unsigned index = 0; const auto& [key, tally] : tallies_) {
    auto entry = tallies[index++];
    entry.setCaller(raw(key.first));
    entry.setMethod(wire::text(wire::without_class(*key.second)));
    entry.setCalls(tally.calls);
    entry.setFailures(tally.failures);
    entry.setTime(tally.time.count());
  }

  const auto write_spans = [&](capnp::List<wire::Activity::Span>::Builder list,
                               const std::vector<Span>& spans) {
    for (unsigned index = 0; const Span& span : spans) {
      auto entry = list[index++];
      entry.setCaller(raw(span.caller));
      entry.setMethod(wire::text(wire::without_class(*span.method)));
      entry.setStart(Duration(wall - (now - span.start)).count());
      entry.setLength(Duration(span.end - span.start).count());
      entry.setLane(span.lane);
      entry.setFailed(span.failed);
      if (in_full && span.suspendable != nullptr)
        entry.setAwaits(wire::text(span.suspendable->describe()));
    }
  };
  std::vector<Span> running;
  for (const Span& span : running_) {
    if (span.method == nullptr || (!in_full && running.size() == kMaxSpans)) continue;
    running.emplace_back(span).end = now;
  }
  write_spans(to.initRunning(running.size()), running);
  if (in_full) write_spans(to.initRecent(recent_.size()), recent_);
}

}  // namespace rlrun::worker
