// Answers `rlrun doctor`: examines this host, and tries to reach other nodes from it.
#pragma once

#include "runtime/link/links.hpp"
#include "runtime/node/diagnostics/host_checks.hpp"

namespace rlrun::node {

class Examiner final : link::Handler {
 public:
  Examiner(link::Io& io, Patient patient) : io_(io), patient_(std::move(patient)) {
    io_.accept(link::Target::examiner, *this);
  }

 private:
  struct Visit {
    link::ReplyTo asker;
    std::vector<Finding> findings;
    std::size_t awaited = 0;
    std::size_t reached = 0;
  };
  struct Probe {
    std::shared_ptr<Visit> visit;
    std::string peer;
  };

  void on_message(LinkId link, wire::Reader message) override;
  void on_closed(LinkId link, const Failure& why) override { settle(link, why.text); }

  /// `problem` is empty if the peer has answered.
  void settle(LinkId probe, const std::string& problem);
  void answer_if_complete(Visit& visit);

  link::Io& io_;
  Patient patient_;
  std::map<LinkId, Probe> probes_;
};

}  // namespace rlrun::node
