// What has failed since the cluster began, for the summary at its end.
#pragma once

#include "runtime/head/journal.hpp"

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
    }
  }

  void on_death(const std::string& cause) { count(deaths_, cause); }
  void on_node_lost(const std::string& cause) { count(lost_nodes_, cause); }
  void on_head_restart(const std::string& cause) { count(head_restarts_, cause); }

  void write(wire::Summary::Builder to) const {
    to.setFirstCause(wire::text(first_cause_));
    to.setDeaths(deaths_);
    to.setLostNodes(lost_nodes_);
    to.setHeadRestarts(head_restarts_);
  }

 private:
  void count(std::uint64_t& tally, const std::string& cause) {
    ++tally;
    if (first_cause_.empty()) first_cause_ = cause;
    journal_.touch(Kind::SUMMARY, 0);
  }

  Journal& journal_;
  std::string first_cause_;
  std::uint64_t deaths_ = 0;
  std::uint64_t lost_nodes_ = 0;
  std::uint64_t head_restarts_ = 0;
};

}  // namespace rlrun::head
