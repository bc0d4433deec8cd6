// The history of failures and restarts since the cluster started, for `rlrun status` and the
// cluster's final summary.
#pragma once

#include <deque>

#include "base/text.hpp"
#include "runtime/head/journal/journal.hpp"

namespace rlrun::head {

class Incidents {
 public:
  explicit Incidents(Journal& journal) : journal_(journal) {
    journal_.declare(Kind::SUMMARY, [this](std::uint64_t /*id*/, wire::Record::Builder record) {
      write(record.initSummary());
      return true;
    });
  }

  void restore(const Records& records) {
    for (const auto& [id, record] : records.of(Kind::SUMMARY)) {
      const auto from = record->getSummary();
      first_cause_ = wire::read(from.getFirstCause());
      deaths_ = from.getDeaths();
      lost_nodes_ = from.getLostNodes();
      head_restarts_ = from.getHeadRestarts();
      for (const auto incident : from.getRecent()) {
        recent_.push_back({time_at(incident.getTime()), wire::read(incident.getActor()),
                           wire::read(incident.getCause())});
      }
    }
  }

  /// Adds an incident to the list of recent ones without counting it as a failure, as for a
  /// deliberate restart.
  void note(const std::string& actor, const std::string& cause) {
    if (recent_.size() == kMaxRecent) recent_.pop_front();
    recent_.push_back({journal_.now(), actor, headline(cause).substr(0, kMaxCauseBytes)});
    journal_.touch(Kind::SUMMARY, 0);
  }
  void on_death(const std::string& actor, const std::string& cause) {
    count(deaths_, cause, actor);
  }
  void on_node_lost(const std::string& cause) { count(lost_nodes_, cause); }
  void on_head_restart(const std::string& cause) { count(head_restarts_, cause); }

  void write(wire::Summary::Builder to) const {
    to.setFirstCause(wire::text(first_cause_));
    to.setDeaths(deaths_);
    to.setLostNodes(lost_nodes_);
    to.setHeadRestarts(head_restarts_);
    auto list = to.initRecent(recent_.size());
    for (unsigned index = 0; const auto& [time, actor, cause] : recent_) {
      list[index].setTime(ticks_of(time));
      list[index].setActor(wire::text(actor));
      list[index++].setCause(wire::text(cause));
    }
  }

 private:
  static constexpr std::size_t kMaxRecent = 100;
  static constexpr std::size_t kMaxCauseBytes = 1000;

  struct Incident {
    TimePoint time;
    std::string actor, cause;
  };

  void count(std::uint64_t& tally, const std::string& cause, const std::string& actor = "") {
    ++tally;
    if (first_cause_.empty()) first_cause_ = cause;
    note(actor, cause);
  }

  Journal& journal_;
  std::string first_cause_;
  std::uint64_t deaths_ = 0;
  std::uint64_t lost_nodes_ = 0;
  std::uint64_t head_restarts_ = 0;
  std::deque<Incident> recent_;
};

}  // namespace rlrun::head
