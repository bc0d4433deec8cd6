#include "rl/torch/engine/gpu_model.hpp"

#include "base/clock.hpp"
#include "rl/torch/model/buckets.hpp"

namespace rlrun::rl {

GpuModel::GpuModel(const Config& config, const RunAssets& assets)
    : shape_(llama_shape_of(assets.model)),
      device_(config.model.precision, config.roles.rollout.cpus),
      decoder_(batch_limits_of(config, shape_, device_.is_bf16()).blocks) {
  if (config.roles.trainer.gpus == 0) return;
  receiver_.emplace(llama_size(shape_), device_, assets.orders,
                    from_seconds(config.weight_broadcast.timeout));
}

void GpuModel::fetch(const Weights& weights) {
  const at::Tensor delivered = receiver_ ? receiver_->take(weights) : at::Tensor();
  fetched_ = delivered.defined() ? delivered.to(device_.options)
                                 : load_array(replica_.fetch(weights), type_for(weights.bf16),
                                              llama_size(shape_), device_.options);
}

Decoder& GpuModel::install() {
  decoder_.load({shape_, std::exchange(fetched_, {})});
  return decoder_;
}

}  // namespace rlrun::rl
