// `Subscription` keeps requesting the trainer's next weights for an engine's GPU. It has a thread
// of its own, so that the weights arrive while the engine generates.
#pragma once

#include <rlrun/rl/weights.hpp>

#include <functional>
#include <thread>

namespace rlrun::rl {

class Subscription {
 public:
  /// Starts sending requests for weights on the channel `orders`. `order` is the template for each
  /// request; the caller fills in only the destination of the weights. `limit` is the timeout for
  /// acknowledging a transfer. `receive` performs one transfer, and returns whether all weights
  /// arrived. `prepare` is called before each request is sent, and may block.
  Subscription(
      Channel<detail::Order> orders, Duration limit, detail::Order order,
      std::function<bool(const detail::Delivery&)> receive,
      std::function<void(detail::Order&)> prepare = [](detail::Order&) {});
  Subscription(const Subscription&) = delete;
  ~Subscription();

  /// Returns whether this engine's acknowledgement of `weights` reached the trainer in time.
  [[nodiscard]] bool is_confirmed(const Weights& weights) const;

 private:
  void renew();

  Channel<detail::Order> orders_;
  Duration limit_;
  detail::Order order_;
  std::function<bool(const detail::Delivery&)> receive_;
  std::function<void(detail::Order&)> prepare_;
  std::jthread thread_;
};

}  // namespace rlrun::rl
