#include "rl/weight_sync/subscription.hpp"

#include <rlrun/cluster.hpp>

#include <algorithm>

#include "base/clock.hpp"
#include "base/ids.hpp"
#include "base/log.hpp"

namespace rlrun::rl {
namespace {

/// How long an inference engine waits for weights before it requests them again. The retry is
/// needed because the trainer may skip a request without replying.
constexpr std::chrono::minutes kOrderAgainAfter{1};

}  // namespace

Subscription::Subscription(Channel<detail::Order> orders, Duration limit, detail::Order order,
                           std::function<bool(const detail::Delivery&)> receive,
                           std::function<void(detail::Order&)> prepare)
    : orders_(std::move(orders)),
      limit_(limit),
      order_{random_number(),
             self().rank,
             self().incarnation,
             std::move(order.gpu),
             channel<detail::Delivery>({"the trainer's next weights", 2}),
             order.server_ranks},
      receive_(std::move(receive)),
      prepare_(std::move(prepare)),
      thread_([this] { renew(); }) {}

Subscription::~Subscription() { order_.inbox.close(); }

bool Subscription::is_confirmed(const Weights& weights) const {
  return std::ranges::count(weights.delivered, order_.engine) > 0;
}

void Subscription::renew() {
  for (std::optional<std::pair<Channel<detail::Receipt>, detail::Receipt>> owed;;) {
    try {
      prepare_(order_);
      // Request the next weights before acknowledging the ones just received. The trainer continues
      // once it has the acknowledgement, so a later request could miss the trainer's next transfer.
      orders_.send(order_);
      if (const auto due = std::exchange(owed, {})) {
        try {
          due->first.send(due->second, limit_);
        } catch (const Error& error) {
          report(std::string("cannot confirm the weights: ") + error.what());
        }
      }
      const auto delivery = order_.inbox.receive(kOrderAgainAfter);
      if (!delivery) return;
      owed = {delivery->receipts, {order_.engine, delivery->id, receive_(*delivery)}};
    } catch (const Timeout&) {
      continue;
    } catch (const Error& error) {
      return report(std::string("from now on weights come through the store: ") + error.what());
    }
  }
}

}  // namespace rlrun::rl
