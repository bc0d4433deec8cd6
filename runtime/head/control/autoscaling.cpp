#include "runtime/head/control/autoscaling.hpp"

#include <algorithm>

#include "placement/scheduler.hpp"

namespace rlrun::head {

bool Autoscaling::is_idle(NodeId node) const {
  const Membership::Member* member = tables_.nodes.find(node);
  return member != nullptr && scheduler_.is_idle(node) &&
         std::ranges::none_of(tables_.drivers.all(), [&](const auto& driver) {
           return driver.second.client != ClientId{} &&
                  tables_.nodes.heir_of(driver.second.node) == member;
         });
}

void Autoscaling::send_needs(const link::ReplyTo& reply_to) const {
  reply_to.answer(journal_, [&](wire::Builder message) {
    auto status = message.initStatus();
    tables_.nodes.write(status);
    for (auto node : status.getNodes()) node.setIdle(is_idle(NodeId{node.getNode().getId()}));
    const auto wanted = scheduler_.wanted_nodes();
    wire::write(status.initWanted(wanted.size()), {wanted.begin(), wanted.end()});
  });
}

void Autoscaling::dismiss(const link::ReplyTo& reply_to, NodeId node) {
  directory_api_.can_spare(node, [this, reply_to, node](bool can) {
    journal_.post([this, reply_to, node, can] {
      if (!can || !is_idle(node)) return reply_to.fail(journal_, {.text = "it is needed"});
      tables_.nodes.dismiss(node);
      reply_to.done(journal_);
    });
  });
}

}  // namespace rlrun::head
