// `Subscription` repeatedly asks the trainer to send its next weights to an inference engine's GPU.
// It runs on its own thread, so that weights can arrive while the engine is generating.
#pragma once

#include <rlrun/rl/weights.hpp>

#include <functional>
#include <thread>

namespace rlrun::rl {

class Subscription {
 public:
  /// Starts a thread that keeps asking the trainer for its next weights, by sending requests on the
  /// channel `orders`. Only the fields of `order` that describe the engine's GPU and server ranks
  /// are used. `prepare` runs before each request is sent, and may edit it or block. `receive`
  /// performs one transfer and returns whether all weights arrived, and `limit` is the timeout for
  /// reporting that result to the trainer.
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
