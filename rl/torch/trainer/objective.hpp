// The training loss of the built-in back end.
#pragma once

#include "rl/algorithms/training_rows.hpp"
#include "rl/torch/model/policy.hpp"
#include "rl/torch/trainer/process_group.hpp"

namespace rlrun::rl {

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
    double clipped = 0;  ///< The share of the whole batch's tokens that are clipped here.
  };

  /// This constructor is a collective operation: every rank must call it, with the model weights
  /// from the start of the training step. `groups` and `settings` must outlive this object.
  Objective(Groups groups, const LossSettings& settings, ProcessGroup& process_group,
            const Models& start);

  /// Returns true if no rank has a token to train on.
  [[nodiscard]] bool is_empty() const { return all_.tokens() == 0; }
  [[nodiscard]] std::size_t micro_batches() const { return micro_batches_.size(); }
  /// Runs the forward pass of one micro-batch with the current weights, and returns its loss.
  [[nodiscard]] Part part(std::size_t micro_batch, const Models& now) const;

 private:
  /// The episodes of one forward pass. Each tensor has an entry for each generated token.
  struct MicroBatch {
    std::vector<TrainingRow> rows{};
    std::vector<const Episode*> episodes{};
    at::Tensor row_of{}, weights{}, sampled{}, reference{}, advantages{};
    /// The policy's log-probabilities, and the probability mass that truncated sampling keeps,
    /// before the first update on this batch. If there is only one update the tensor is left
    /// undefined, since the training forward pass gives the same values.
    at::Tensor old{};
    at::Tensor old_values{}, returns{};
  };

  /// Returns how many of the first episodes in `rows` fit in one micro-batch. The result is at
  /// least 1.
  [[nodiscard]] std::size_t fitting(std::span<const TrainingRow> rows) const;
  [[nodiscard]] MicroBatch pack(std::span<const TrainingRow> rows, at::Device device) const;
  /// Computes GAE advantages and returns, and whitens the advantages across all ranks.
  void estimate_with_critic(const Llama& critic, ProcessGroup& process_group);

  const LossSettings& settings_;
  TrainingRows all_;
  std::vector<MicroBatch> micro_batches_;
};

}  // namespace rlrun::rl
