#include "rl/torch/receiver.hpp"

#include <rlrun/cluster.hpp>

#include <ATen/ops/empty.h>

#include "base/clock.hpp"
#include "base/ids.hpp"
#include "base/log.hpp"
#include "rl/llama_files.hpp"

namespace rlrun::rl {
namespace {

/// An order that the trainer passed over is not answered.
constexpr std::chrono::minutes kOrderAgainAfter{1};

}  // namespace

Receiver::Receiver(const Config& config, const Device& device)
    : config_(config),
      device_(device),
      order_{random_number(), self().rank, self().incarnation, device.gpu->identity(),
             channel<detail::Delivery>({"the trainer's next weights", 2})},
      thread_([this] { serve(); }) {}

Receiver::~Receiver() { order_.inbox.close(); }

void Receiver::serve() {
  for (std::optional<std::pair<Channel<detail::Receipt>, detail::Receipt>> owed;;) {
    try {
      // Before the receipt, or the trainer's next step might come without this engine.
      config_.orders.send(order_);
      if (const auto due = std::exchange(owed, {})) {
        try {
          due->first.send(due->second, from_seconds(config_.weight_broadcast.timeout));
        } catch (const Error& error) {
          report(std::string("cannot confirm the weights: ") + error.what());
        }
      }
      const auto delivery = order_.inbox.receive(kOrderAgainAfter);
      if (!delivery) return;
      owed = {delivery->receipts, {order_.engine, delivery->id, receive(*delivery)}};
    } catch (const Timeout&) {
      continue;
    } catch (const Error& error) {
      return report(std::string("from now on weights come through the store: ") + error.what());
    }
  }
}

bool Receiver::receive(const detail::Delivery& delivery) {
  try {
    at::Tensor array =
        at::empty({llama_size(config_.model)}, device_.options.dtype(type_for(delivery.bf16)));
    if (!delivery.shared_memory.empty()) {
      device_.gpu->copy_shared(delivery.shared_memory, span_of(array));
    } else {
      if (std::exchange(communicator_id_, delivery.communicator) != delivery.communicator) {
        communicator_.reset();
        communicator_ = device_.gpu->join(delivery.communicator, delivery.rank, delivery.size,
                                          from_seconds(config_.weight_broadcast.timeout));
      }
      if (!communicator_) throw Error("its communicator is broken");
      communicator_->broadcast(span_of(array));
    }
    const std::lock_guard lock(mutex_);
    staged_for_ = {delivery.lineage, delivery.version};
    staged_ = std::move(array);
    return true;
  } catch (const std::exception& error) {
    communicator_.reset();
    report(std::string("this step's weights come through the store: ") + error.what());
    return false;
  }
}

at::Tensor Receiver::take(const Weights& weights) {
  const std::lock_guard lock(mutex_);
  const bool confirmed = std::ranges::count(weights.delivered, order_.engine) > 0;
  return confirmed && staged_for_ == std::pair(weights.lineage, weights.version)
             ? std::exchange(staged_, {})
             : at::Tensor();
}

}  // namespace rlrun::rl
