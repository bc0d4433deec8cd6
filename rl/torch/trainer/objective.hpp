// A rank's share of a batch, as micro-batches with a loss each.
//
// Each token's weight in the loss is worked out from the whole batch. So the parts add up to the
// same loss, however it is divided over ranks and micro-batches.
#pragma once

#include "rl/torch/model/policy.hpp"
#include "rl/torch/trainer/process_group.hpp"

namespace rlrun::rl {

class Objective {
 public:
  struct Part {
    at::Tensor loss;
    double kl = 0;  ///< These two are parts of the mean over all tokens.
    double value_loss = 0;
    /// The sum of how far each token's log-probability is from the sampler's.
    double gaps = 0;
    double tokens = 0;
  };

  /// `batch` must outlive it. All ranks make it together, with the weights that the step begins
  /// with.
  Objective(const Batch& batch, const Config& config, ProcessGroup& process_group,
            const Models& start);

  /// No rank has a token to train on.
  [[nodiscard]] bool is_empty() const { return tokens_ == 0; }
  [[nodiscard]] std::size_t micro_batches() const { return micro_batches_.size(); }
  [[nodiscard]] Part part(std::size_t micro_batch, const Models& now) const;

 private:
  struct Row {
    const Experience* group;
    std::size_t index;

    [[nodiscard]] const Episode& episode() const { return group->samples.episodes[index]; }
  };

  /// Each tensor has an element for each token that the policy made.
  struct MicroBatch {
    std::vector<Row> rows{};
    std::vector<const Episode*> episodes{};
    at::Tensor row_of{}, weights{}, sampled{}, reference{}, advantages{};
    at::Tensor old{};  ///< From `logprobs_and_masses`. Undefined if there is only one update.
    at::Tensor old_values{}, returns{};
  };

  /// Whether the row adds to the loss or the gradient.
  [[nodiscard]] bool counts(const Row& row) const;
  /// How many of `rows` fit in a micro-batch; at least one.
  [[nodiscard]] std::size_t fitting(std::span<const Row> rows) const;
  [[nodiscard]] MicroBatch pack(std::span<const Row> rows, at::Device device) const;
  [[nodiscard]] double weight_of_token_in(const Episode& episode) const;
  void estimate_with_critic(const Llama& critic, ProcessGroup& process_group);
  [[nodiscard]] at::Tensor correction(const MicroBatch& micro, at::Tensor log_ratio) const;

  const Config& config_;
  std::size_t episodes_ = 0;  ///< These two are of all ranks.
  std::size_t tokens_ = 0;
  std::vector<MicroBatch> micro_batches_;
};

}  // namespace rlrun::rl
