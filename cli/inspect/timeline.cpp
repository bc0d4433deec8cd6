#include "cli/inspect/timeline.hpp"

#include <fmt/format.h>

#include "cli/inspect/cluster_snapshot.hpp"
#include "cli/inspect/json.hpp"

namespace rlrun::cli {
namespace {

/// Converts nanoseconds to whole microseconds. Trace viewers read timestamps as doubles, which
/// cannot hold a Unix time more precisely.
std::int64_t microseconds_of(std::int64_t nanoseconds) { return nanoseconds / 1000; }

json::object event_for(wire::Activity::Span::Reader call, const ClusterSnapshot& snapshot,
                       int process, std::int64_t track, const char* outcome) {
  const std::int64_t start = microseconds_of(call.getStart());
  return {{"ph", "X"},
          {"name", wire::read(call.getMethod())},
          {"pid", process},
          {"tid", track},
          {"ts", start},
          {"dur", microseconds_of(call.getStart() + call.getLength()) - start},
          {"args", {{"caller", snapshot.name_of(call.getCaller())}, {"outcome", outcome}}}};
}

}  // namespace

std::string timeline_of(Cluster& cluster) {
  const ClusterSnapshot snapshot(cluster, ClusterSnapshot::Depth::timeline);
  json::array events;
  // Number the processes instead of using their pids, which may collide across hosts.
  int process = 0;
  // A worker's concurrent calls go on separate tracks. Perfetto requires track numbers to be unique
  // across all processes, so one counter serves them all.
  std::int64_t tracks = 0;
  for (const auto list : {snapshot.status->getActors(), snapshot.status->getWorkers()}) {
    for (const auto actor : list) {
      const auto found = snapshot.activities.find(client_of(actor));
      if (found == snapshot.activities.end()) continue;
      const std::string title =
          fmt::format("{} on {}", actor.getName().cStr(), actor.getNode().cStr());
      events.push_back(json::object{{"ph", "M"},
                                    {"name", "process_name"},
                                    {"pid", ++process},
                                    {"args", json::object{{"name", title}}}});
      const auto add = [&, first = tracks + 1](wire::Activity::Span::Reader call,
                                               const char* outcome) {
        tracks = std::max(tracks, first + call.getLane());
        events.push_back(event_for(call, snapshot, process, first + call.getLane(), outcome));
      };
      for (const auto call : found->second->getRecent()) {
        add(call, call.getFailed() ? "failed" : "returned");
      }
      for (const auto call : found->second->getRunning()) add(call, "running");
    }
  }
  return json_line(json::object{{"traceEvents", std::move(events)}});
}

}  // namespace rlrun::cli
