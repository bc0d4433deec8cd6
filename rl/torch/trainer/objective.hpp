// The training loss.
//
// Each token's weight in the loss is computed from the whole batch. So the micro-batches' losses
// add up to the same total, however the batch is divided over ranks and micro-batches.
#pragma once

#include "rl/torch/model/policy.hpp"
#include "rl/torch/trainer/process_group.hpp"

namespace rlrun::rl {

/// The settings that the loss depends on.
struct LossSettings {
  TrainerConfig trainer{};
  SamplingConfig sampling{};
  Backend sampler = Backend::built_in;

  /// Returns the top-p value that the inference engine's log-probabilities reflect. For vLLM and
  /// llama-server it is `top_p`, since they apply the temperature and then renormalize over the
  /// tokens that top-p keeps. For other engines it is 1, since they normalize over the whole
  /// vocabulary.
  [[nodiscard]] double top_p_of_sampled() const {
    return sampler == Backend::vllm || sampler == Backend::llama_server ? sampling.top_p : 1;
  }
};

/// One rank's share of a batch, split into micro-batches with a loss each.
class Objective {
 public:
  /// One micro-batch's contribution to the loss and the metrics.
  struct Part {
    at::Tensor loss;
    /// This micro-batch's shares of the mean KL divergence and the mean value loss. Both means are
    /// taken over all tokens of the whole batch.
    double kl = 0;
    double value_loss = 0;
    /// The sum of the absolute differences between the trainer's and the sampler's
    /// log-probabilities.
    double gaps = 0;
    double tokens = 0;
  };

  /// This constructor is a collective operation: every rank must call it, with the model weights
  /// from the start of the training step. `batch` and `settings` must outlive this object.
  Objective(const Batch& batch, const LossSettings& settings, ProcessGroup& process_group,
            const Models& start);

  /// Returns true if no rank has a token to train on.
  [[nodiscard]] bool is_empty() const { return tokens_ == 0; }
  [[nodiscard]] std::size_t micro_batches() const { return micro_batches_.size(); }
  /// Runs the forward pass of one micro-batch with the current weights, and returns its loss.
  [[nodiscard]] Part part(std::size_t micro_batch, const Models& now) const;

 private:
  /// One episode of the batch.
  struct Row {
    const Experience* group;
    std::size_t index;

    [[nodiscard]] const Episode& episode() const { return group->samples.episodes[index]; }
  };

  /// The episodes of one forward pass. Each tensor has an entry for each generated token.
  struct MicroBatch {
    std::vector<Row> rows{};
    std::vector<const Episode*> episodes{};
    at::Tensor row_of{}, weights{}, sampled{}, reference{}, advantages{};
    /// The policy's log-probabilities, and the probability mass that top-p sampling keeps, before
    /// the first update on this batch. When training for only one epoch the tensor is left
    /// undefined, since the training forward pass gives the same values.
    at::Tensor old{};
    at::Tensor old_values{}, returns{};
  };

  /// Returns whether the episode in `row` contributes to the loss or the gradient.
  [[nodiscard]] bool counts(const Row& row) const;
  /// Returns how many of the first episodes in `rows` fit in one micro-batch. The result is at
  /// least 1.
  [[nodiscard]] std::size_t fitting(std::span<const Row> rows) const;
  [[nodiscard]] MicroBatch pack(std::span<const Row> rows, at::Device device) const;
  [[nodiscard]] double weight_of_token_in(const Episode& episode) const;
  /// Computes GAE advantages and returns, and whitens the advantages across all ranks.
  void estimate_with_critic(const Llama& critic, ProcessGroup& process_group);
  /// Returns the importance-sampling weights that correct for the mismatch between the inference
  /// engine's token probabilities and the trainer's.
  [[nodiscard]] at::Tensor correction(const MicroBatch& micro, at::Tensor log_ratio) const;

  const LossSettings& settings_;
  /// The numbers of episodes and of tokens in the whole batch, summed over all ranks.
  std::size_t episodes_ = 0;
  std::size_t tokens_ = 0;
  std::vector<MicroBatch> micro_batches_;
};

}  // namespace rlrun::rl
