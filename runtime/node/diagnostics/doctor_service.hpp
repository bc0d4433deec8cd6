// The service behind `rlrun doctor`, which checks this host and its connectivity to other nodes.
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
  /// One `rlrun doctor` request in progress, with its findings so far.
  struct Checkup {
    link::ReplyTo asker;
    std::vector<Finding> findings;
    std::size_t awaited = 0;
    std::size_t reached = 0;
  };
  /// A pending connectivity test of one peer.
  struct Probe {
    std::shared_ptr<Checkup> visit;
    std::string peer;
  };

  void on_message(LinkId link, wire::Reader message) override;
  void on_closed(LinkId link, const Failure& why) override { settle(link, why.text); }

  /// Records the result of a connectivity test of another node. `problem` is empty if that node has
  /// answered.
  void settle(LinkId probe, const std::string& problem);
  void answer_if_complete(Checkup& visit);

  link::Io& io_;
  NodeInfo node_info_;
  std::map<LinkId, Probe> probes_;
};

}  // namespace rlrun::node
