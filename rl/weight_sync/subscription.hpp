// An engine's standing order for weights on its GPU. It has a thread of its own, so that the next
// weights arrive while the engine generates.
#pragma once

#include <rlrun/rl/config.hpp>

#include <functional>
#include <thread>

namespace rlrun::rl {

class Subscription {
 public:
  /// `order` says only where the weights are to go. `receive` returns whether all of them arrived.
  /// `prepare` comes before each order, and may wait.
  Subscription(
      const Config& config, detail::Order order,
      std::function<bool(const detail::Delivery&)> receive,
      std::function<void(detail::Order&)> prepare = [](detail::Order&) {});
  Subscription(const Subscription&) = delete;
  ~Subscription();

  /// Whether the trainer had this engine's receipt in time.
  [[nodiscard]] bool is_confirmed(const Weights& weights) const;

 private:
  void renew();

  const Config& config_;
  detail::Order order_;
  std::function<bool(const detail::Delivery&)> receive_;
  std::function<void(detail::Order&)> prepare_;
  std::jthread thread_;
};

}  // namespace rlrun::rl
