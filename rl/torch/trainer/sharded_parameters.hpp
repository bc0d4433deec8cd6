// The weights that a rank trains, with a sharded optimizer state as in ZeRO-1.
//
// The policy and any critic form one flat array. Every rank has all of it in the compute dtype, and
// one shard of the fp32 master weights and of AdamW's state.
#pragma once

#include <rlrun/rl/adamw.hpp>

#include "rl/torch/model/policy.hpp"
#include "rl/torch/trainer/process_group.hpp"

namespace rlrun::rl {

class ShardedParameters {
 public:
  /// Initializes from the saved trainer state `state`, or from the base model's weights `base` if
  /// that state is empty.
  ShardedParameters(const LlamaShape& shape, bool has_critic, const Buckets& base,
                    const Device& device, ProcessGroup& process_group, const TrainerState& state);

  /// Returns the models to train. Pass a loss computed from them to `accumulate`.
  [[nodiscard]] const Models& models() const { return *models_; }
  /// Returns the policy's flat weights, without gradients.
  [[nodiscard]] at::Tensor policy() const { return working_.narrow(0, 0, policy_size_); }
  /// Returns the CUDA IPC handle with which another process on this GPU can read the policy. It is
  /// empty if IPC is unavailable.
  [[nodiscard]] const std::string& shared_handle() const { return shared_handle_; }

  /// Runs the backward pass of one micro-batch's loss, and accumulates the gradients.
  void accumulate(const at::Tensor& loss);
  /// Takes one optimizer step on all ranks, and returns the global gradient norm before clipping.
  /// If that norm or any micro-batch's loss is not finite, all ranks skip the step and return a
  /// non-finite value.
  double descend(const Update& update);

  /// Returns this rank's shard of the weights and the optimizer state.
  [[nodiscard]] TrainerState save() const;

 private:
  /// `share` is this rank's shard of a flat array with one element per model weight. Returns the
  /// part of that shard that lies in the range [first, end) of the whole array.
  [[nodiscard]] at::Tensor part_of(const at::Tensor& share, std::int64_t first,
                                   std::int64_t end) const;
  /// Fills `share`, this rank's shard of a flat array, from `buckets`, which holds the elements
  /// [first, first + count) of that array. Elements outside this rank's shard are skipped.
  void read(const Buckets& buckets, std::int64_t first, std::int64_t count,
            const at::Tensor& share) const;
  /// All-gathers the ranks' shards of the fp32 master weights into this rank's full copy of the
  /// weights, which is in the compute dtype.
  void spread_weights();
  /// Builds a model whose parameters are views of the flat weight array, starting at index `first`.
  Llama make_model(const LlamaShape& model, Head head, std::int64_t first);

  ProcessGroup& process_group_;
  std::int64_t policy_size_;
  std::int64_t critic_size_;
  std::string shared_handle_;
  /// All weights in the compute dtype, padded to a multiple of the world size.
  at::Tensor working_;
  at::Tensor gradient_;
  /// Each parameter's slices of `working_` and `gradient_`. Each parameter is its own autograd
  /// leaf: with the whole flat array as one leaf, every micro-batch would allocate and copy two
  /// more arrays of that size.
  std::vector<std::pair<at::Tensor, at::Tensor>> parameters_;
  std::optional<Models> models_;
  bool loss_is_finite_ = true;
  AdamW share_;
};

}  // namespace rlrun::rl
