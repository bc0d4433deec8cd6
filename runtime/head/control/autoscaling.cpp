#include "runtime/head/control/autoscaling.hpp"

#include <algorithm>

#include "placement/scheduler.hpp"

namespace rlrun::head {

bool Autoscaling::is_idle(NodeId node) const {
  const Membership::Member* member = cluster_state_.nodes.find(node);
  return member != nullptr && scheduler_.is_idle(node) &&
         std::ranges::none_of(cluster_state_.drivers.all(), [&](const auto& driver) {
           return driver.second.client != ClientId{} &&
                  cluster_state_.nodes.heir_of(driver.second.node) == member;
         });
}

void Autoscaling::send_needs(const link::ReplyTo& asker) const {
  asker.answer(cluster_state_.journal, [&](wire::Builder message) {
    auto status = message.initStatus();
    cluster_state_.nodes.write(status);
    for (auto node : status.getNodes()) node.setIdle(is_idle(NodeId{node.getNode().getId()}));
    const auto wanted = scheduler_.wanted_nodes();
    wire::write(status.initWanted(wanted.size()), {wanted.begin(), wanted.end()});
  });
}

void Autoscaling::dismiss(const link::ReplyTo& asker, NodeId node) {
  cluster_state_.directory_api.can_spare(node, [this, asker, node](bool can) {
    cluster_state_.journal.post([this, asker, node, can] {
      if (!can || !is_idle(node))
        return asker.fail(cluster_state_.journal, {.text = "it is needed"});
      cluster_state_.nodes.dismiss(node);
      asker.done(cluster_state_.journal);
    });
  });
}

}  // namespace rlrun::head
