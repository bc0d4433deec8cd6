// Which episodes of a batch are trained on, and with what weight. Both trainer back ends use it.
//
// Each token's weight in the loss is computed from the whole batch. So the micro-batches' losses
// add up to the same total, however the batch is divided over ranks and micro-batches.
#pragma once

#include <rlrun/rl/config.hpp>
#include <rlrun/rl/data.hpp>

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

/// One episode of a batch.
struct TrainingRow {
  const Experience* group;
  std::size_t index;

  [[nodiscard]] const Episode& episode() const { return group->samples.episodes[index]; }
};

/// The loss's inputs, with an entry for each token that the policy generated.
struct TokenColumns {
  std::vector<float> weights{};
  std::vector<float> advantages{};
  std::vector<float> sampled{};    ///< The inference engine's log-probabilities.
  std::vector<float> reference{};  ///< The reference model's log-probabilities, if they are used.
};

/// The episodes of a batch that contribute to the loss or its gradient.
class TrainingRows {
 public:
  /// Both arguments must outlive this object.
  TrainingRows(const Batch& batch, const LossSettings& settings);

  [[nodiscard]] const std::vector<TrainingRow>& rows() const { return rows_; }
  /// Returns the number of generated tokens in the whole batch.
  [[nodiscard]] std::size_t tokens() const { return tokens_; }
  /// Appends the row's tokens to `columns`. Throws if the row lacks a log-probability.
  void append(const TrainingRow& row, bool with_reference, TokenColumns& columns) const;

 private:
  [[nodiscard]] double weight_of_token_in(const Episode& episode) const;

  const LossSettings& settings_;
  std::vector<TrainingRow> rows_;
  std::size_t episodes_ = 0;
  std::size_t tokens_ = 0;
};

}  // namespace rlrun::rl
