#include "runtime/head/control/autoscaling.hpp"

#include <algorithm>

#include "placement/scheduler.hpp"

namespace rlrun::head {

bool Elasticity::is_idle(NodeId node) const {
  const Membership::Member* member = books_.nodes.find(node);
  return member != nullptr && scheduler_.is_idle(node) &&
         std::ranges::none_of(books_.drivers.all(), [&](const auto& driver) {
           return driver.second.client != ClientId{} &&
                  books_.nodes.heir_of(driver.second.node) == member;
         });
}

void Elasticity::send_needs(const link::ReplyTo& asker) const {
  asker.answer(books_.journal, [&](wire::Builder message) {
    auto status = message.initStatus();
    books_.nodes.write(status);
    for (auto node : status.getNodes()) node.setIdle(is_idle(NodeId{node.getNode().getId()}));
    const auto wanted = scheduler_.wanted_nodes();
    wire::write(status.initWanted(wanted.size()), {wanted.begin(), wanted.end()});
  });
}

void Elasticity::dismiss(const link::ReplyTo& asker, NodeId node) {
  books_.keeper.can_spare(node, [this, asker, node](bool can) {
    books_.journal.post([this, asker, node, can] {
      if (!can || !is_idle(node)) return asker.fail(books_.journal, {.text = "it is needed"});
      books_.nodes.dismiss(node);
      asker.done(books_.journal);
    });
  });
}

}  // namespace rlrun::head
