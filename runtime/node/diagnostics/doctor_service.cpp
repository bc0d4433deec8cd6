#include "runtime/node/diagnostics/doctor_service.hpp"

#include <fmt/format.h>

namespace rlrun::node {
namespace {

constexpr std::chrono::seconds kProbeLimit{5};

}  // namespace

void DoctorService::on_message(LinkId link, wire::Reader message) {
  const link::ReplyTo asker{link, message.getRequest()};
  if (message.isHeartbeat()) return asker.done(io_);
  if (!message.isExamine()) return settle(link, "");

  const auto peers = message.getExamine();
  const auto visit =
      std::make_shared<Checkup>(Checkup{asker, examine_host(node_info_), peers.size()});
  for (const auto peer : peers) {
    const Address address = wire::read(peer.getAddress());
    const LinkId probe = io_.connect(address, link::Target::doctor_service, *this);
    probes_[probe] = {visit, fmt::format("{} at {}", peer.getNode().getHostname().cStr(),
                                         address.host_and_port())};
    io_.send(probe, [](wire::Builder ping) { ping.setHeartbeat(); });
    io_.after(kProbeLimit,
              [this, probe] { settle(probe, "it does not answer; is there a firewall?"); });
  }
  answer_if_complete(*visit);
}

void DoctorService::settle(LinkId probe, const std::string& problem) {
  const auto entry = probes_.extract(probe);
  if (!entry) return;
  io_.close(probe);
  Checkup& visit = *entry.mapped().visit;
  --visit.awaited;
  if (problem.empty()) {
    ++visit.reached;
  } else {
    visit.findings.push_back({"peers", wire::Finding::Level::FAULT,
                              fmt::format("cannot reach {}: {}", entry.mapped().peer, problem)});
  }
  answer_if_complete(visit);
}

void DoctorService::answer_if_complete(Checkup& visit) {
  if (visit.awaited > 0) return;
  if (visit.reached > 0) {
    visit.findings.push_back(
        {"peers", wire::Finding::Level::OK, fmt::format("reaches {}", visit.reached)});
  }
  visit.asker.answer(io_, [&](wire::Builder message) {
    auto list = message.initFindings(visit.findings.size());
    for (unsigned index = 0; const auto& [topic, level, text] : visit.findings) {
      list[index].setTopic(wire::text(topic));
      list[index].setLevel(level);
      list[index++].setText(wire::text(text));
    }
  });
}

}  // namespace rlrun::node
