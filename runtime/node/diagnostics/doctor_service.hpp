// Answers `rlrun doctor`: examines this host, and tries to reach other nodes from it.
#pragma once

#include "runtime/link/links.hpp"
#include "runtime/node/diagnostics/host_checks.hpp"

namespace rlrun::node {

class DoctorService final : link::Handler {
 public:
  DoctorService(link::Io& io, NodeInfo node_info) : io_(io), node_info_(std::move(node_info)) {
    io_.accept(link::Target::doctor_service, *this);
  }

 private:
  struct Checkup {
    link::ReplyTo asker;
    std::vector<Finding> findings;
    std::size_t awaited = 0;
    std::size_t reached = 0;
  };
  struct Probe {
    std::shared_ptr<Checkup> visit;
    std::string peer;
  };

  void on_message(LinkId link, wire::Reader message) override;
  void on_closed(LinkId link, const Failure& why) override { settle(link, why.text); }

  /// `problem` is empty if the peer has answered.
  void settle(LinkId probe, const std::string& problem);
  void answer_if_complete(Checkup& visit);

  link::Io& io_;
  NodeInfo node_info_;
  std::map<LinkId, Probe> probes_;
};

}  // namespace rlrun::node
