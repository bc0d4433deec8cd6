// `Subscription` repeatedly asks the trainer to send its next weights to an inference engine's GPU.
// It runs on its own thread, so that weights can arrive while the engine is generating.
#pragma once

#include <rlrun/rl/weights.hpp>

#include <functional>
#include <thread>

namespace rlrun::rl {

class Subscription {
 public:
  /// Starts sending requests for weights on the channel `orders`. Each request is a copy of
  /// `order`, in which the caller sets only where the weights should go. `limit` is the timeout for
  /// acknowledging a transfer. The callback `receive` performs one transfer, and returns whether
  /// all weights arrived. The callback `prepare` runs before each request is sent, and may block.
  Subscription(
      Channel<detail::Order> orders, Duration limit, detail::Order order,
      std::function<bool(const detail::Delivery&)> receive,
      std::function<void(detail::Order&)> prepare = [](detail::Order&) {});
  Subscription(const Subscription&) = delete;
  ~Subscription();

  /// Returns whether the trainer was told, before the transfer timed out, that this inference
  /// engine had received `weights`.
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
