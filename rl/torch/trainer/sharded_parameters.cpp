#include "rl/torch/trainer/sharded_parameters.hpp"

#include <ATen/ops/from_blob.h>
#include <ATen/ops/zeros.h>

#include <cmath>

#include "rl/model/llama_shape.hpp"
#include "rl/torch/model/buckets.hpp"

namespace rlrun::rl {

ShardedParameters::ShardedParameters(const LlamaShape& shape, bool has_critic, const Buckets& base,
                                     const Device& device, ProcessGroup& process_group,
                                     const TrainerState& state)
    : process_group_(process_group),
      policy_size_(llama_size(shape)),
      critic_size_(has_critic ? llama_size(shape, Head::critic) : 0) {
  const std::int64_t each =
      (policy_size_ + critic_size_ + process_group.size() - 1) / process_group.size();
  const std::int64_t padded = each * process_group.size();
  if (device.gpu != nullptr) {
    const Gpu::Shared shared =
        device.gpu->allocate_shared(padded * device.options.dtype().itemsize());
    shared_handle_ = shared.handle;
    working_ =
        at::from_blob(shared.memory.get(), {padded}, [shared](void* /*data*/) {}, device.options);
  } else {
    working_ = at::zeros({padded}, device.options);
  }
  gradient_ = at::zeros({padded}, device.fp32());

  share_ = AdamW::starting_at(process_group.share_of(gradient_));
  // In fp32 the working weights are the master weights.
  if (!device.is_bf16()) share_.weights = process_group.share_of(working_).zero_();
  if (state.policy.empty()) {
    read(base, 0, policy_size_, share_.weights);
    // The critic starts as a copy of the policy, except for its value head, which is zero.
    read(base, policy_size_, std::max<std::int64_t>(critic_size_ - shape.hidden_size, 0),
         share_.weights);
  } else {
    read(state.policy, 0, policy_size_, share_.weights);
    read(state.critic, policy_size_, critic_size_, share_.weights);
    read(state.mean, 0, policy_size_ + critic_size_, share_.mean);
    read(state.square, 0, policy_size_ + critic_size_, share_.square);
    share_.updates = state.updates;
  }
  spread_weights();
  models_.emplace(Models{make_model(shape, Head::policy, 0)});
  if (critic_size_ > 0) models_->critic = make_model(shape, Head::critic, policy_size_);
}

Llama ShardedParameters::make_model(const LlamaShape& model, Head head, std::int64_t first) {
  const auto split = [&](const at::Tensor& all) {
    return split_parameters(model, all.narrow(0, first, llama_size(model, head)), head);
  };
  std::vector<at::Tensor> leaves = split(working_);
  for (std::size_t index = 0; const at::Tensor& sum : split(gradient_)) {
    at::Tensor& leaf = leaves[index++];
    leaf = leaf.detach().requires_grad_();
    // Point the parameter's `.grad` at its slice of `gradient_`, so that autograd accumulates there
    // directly.
    if (leaf.dtype() == sum.dtype()) leaf.mutable_grad() = sum;
    parameters_.emplace_back(leaf, sum);
  }
  return {model, leaves};
}

at::Tensor ShardedParameters::part_of(const at::Tensor& share, std::int64_t first,
                                      std::int64_t end) const {
  const auto inside = [&](std::int64_t index) {
    return std::clamp<std::int64_t>(index - process_group_.rank() * share.numel(), 0,
                                    share.numel());
  };
  return share.slice(0, inside(first), inside(end));
}

void ShardedParameters::read(const Buckets& buckets, std::int64_t first, std::int64_t count,
                             const at::Tensor& share) const {
  read_buckets(buckets, at::kFloat,
               std::max<std::int64_t>(process_group_.rank() * share.numel() - first, 0),
               part_of(share, first, first + count));
}

TrainerState ShardedParameters::save() const {
  const std::int64_t all = policy_size_ + critic_size_;
  return {share_.updates, to_buckets(part_of(share_.weights, 0, policy_size_)),
          to_buckets(part_of(share_.weights, policy_size_, all)),
          to_buckets(part_of(share_.mean, 0, all)), to_buckets(part_of(share_.square, 0, all))};
}

void ShardedParameters::spread_weights() {
  process_group_.share_of(working_).copy_(share_.weights);
  process_group_.all_gather(working_);
}

void ShardedParameters::accumulate(const at::Tensor& loss) {
  loss_is_finite_ = loss_is_finite_ && std::isfinite(loss.item<double>());
  loss.backward();
  // Accumulate in fp32, since bf16 would lose small gradients over many micro-batches.
  for (const auto& [leaf, sum] : parameters_) {
    if (leaf.grad().defined() && !leaf.grad().is_same(sum))
      sum.add_(std::exchange(leaf.mutable_grad(), {}));
  }
}

double ShardedParameters::descend(const Update& update) {
  const at::Tensor share = process_group_.reduce_scatter(gradient_);
  const double own = std::exchange(loss_is_finite_, true) ? norm_of(share) : NAN;
  const double norm = std::sqrt(process_group_.sum({own * own}).front());
  if (share_.descend(share, norm, update)) spread_weights();
  gradient_.zero_();
  return norm;
}

}  // namespace rlrun::rl
