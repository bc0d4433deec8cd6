#include "rl/torch/engine/receiver.hpp"

#include <rlrun/cluster.hpp>

#include <ATen/ops/empty.h>

#include "base/log.hpp"
#include "rl/torch/model/buckets.hpp"

namespace rlrun::rl {

Receiver::Receiver(std::int64_t size, const Device& device, const Channel<detail::Order>& orders,
                   Duration limit)
    : size_(size),
      limit_(limit),
      device_(device),
      subscription_(orders, limit, {.gpu = device.gpu->identity()},
                    std::bind_front(&Receiver::receive, this)) {}

bool Receiver::receive(const detail::Delivery& delivery) {
  // `array` is declared outside the `try` so that it stays alive until the `catch` has aborted the
  // NCCL communicator. Until then, a late broadcast may still write into it.
  at::Tensor array;
  try {
    array = at::empty({size_}, device_.options.dtype(type_for(delivery.bf16)));
    if (!delivery.shared_memory.empty()) {
      device_.gpu->copy_shared(delivery.shared_memory, span_of(array));
    } else {
      if (std::exchange(communicator_id_, delivery.communicator) != delivery.communicator) {
        communicator_.reset();
        communicator_ =
            device_.gpu->join(delivery.communicator, delivery.rank, delivery.size, limit_);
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
  return subscription_.is_confirmed(weights) &&
                 staged_for_ == std::pair(weights.lineage, weights.version)
             ? std::exchange(staged_, {})
             : at::Tensor();
}

}  // namespace rlrun::rl
