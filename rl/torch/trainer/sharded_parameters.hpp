// The weights that a rank trains.
//
// The policy and any critic are one array. Every rank has all of it in the type that it computes
// in, and one share of it in fp32 with AdamW's state.
#pragma once

#include <rlrun/rl/adamw.hpp>

#include "rl/torch/model/policy.hpp"
#include "rl/torch/trainer/process_group.hpp"

namespace rlrun::rl {

class ShardedParameters {
 public:
  /// An empty `state` stands for the config's base model.
  ShardedParameters(const Config& config, const Device& device, ProcessGroup& process_group,
                    const TrainerState& state);

  /// Gradients of what these compute go to `accumulate`.
  [[nodiscard]] const Models& models() const { return *models_; }
  /// The policy's array, without gradients.
  [[nodiscard]] at::Tensor policy() const { return working_.narrow(0, 0, policy_size_); }
  /// For another process on this GPU to read the policy. Empty if there is no way.
  [[nodiscard]] const std::string& shared_handle() const { return shared_handle_; }

  /// Adds the gradient of one micro-batch's part of the loss.
  void accumulate(const at::Tensor& loss);
  /// Returns the norm of the gradient over all ranks, before clipping. If that or a part of the
  /// loss is not finite, so is the result, and no rank changes anything.
  double descend(const Update& update);

  [[nodiscard]] TrainerState save() const;

 private:
  /// The part of this rank's `share` that is the array's elements from `first` to `end`.
  [[nodiscard]] at::Tensor part_of(const at::Tensor& share, std::int64_t first,
                                   std::int64_t end) const;
  /// Reads this rank's part of those elements from `buckets`, which begin with the first.
  void read(const Buckets& buckets, std::int64_t first, std::int64_t count,
            const at::Tensor& share) const;
  void spread_weights();
  /// Of the array's elements from `first` on.
  Llama make_model(const ModelConfig& model, Head head, std::int64_t first);

  ProcessGroup& process_group_;
  std::int64_t policy_size_;
  std::int64_t critic_size_;
  std::string shared_handle_;
  at::Tensor working_;  ///< Padded to a multiple of the ranks.
  at::Tensor gradient_;
  /// Each parameter's view of `working_`, with that of `gradient_`. If the whole array took the
  /// gradients, each micro-batch would make and copy two more of its size.
  std::vector<std::pair<at::Tensor, at::Tensor>> parameters_;
  std::optional<Models> models_;
  bool loss_is_finite_ = true;
  AdamW share_;
};

}  // namespace rlrun::rl
