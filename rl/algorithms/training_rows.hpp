// Which episodes of a batch are trained on, and with what weight. Both trainer back ends use it.
//
// Each token's weight in the loss is computed from the whole batch. So the micro-batches' losses
// add up to the same total, however the batch is divided over ranks and micro-batches.
#pragma once

#include <rlrun/rl/config.hpp>
#include <rlrun/rl/data.hpp>

#include <deque>
#include <span>

namespace rlrun::rl {

/// The settings that the loss depends on.
struct LossSettings {
  TrainerConfig trainer{};
  SamplingConfig sampling{};
  Backend sampler = Backend::built_in;

  /// Returns the truncation that the inference engine's log-probabilities reflect. vLLM and
  /// llama-server renormalize over the tokens that are kept. Other engines normalize over the whole
  /// vocabulary.
  [[nodiscard]] Truncation truncation_of_sampled() const {
    const bool renormalizes = sampler == Backend::vllm || sampler == Backend::llama_server;
    return renormalizes ? sampling.truncation() : Truncation{};
  }
};

/// The groups that one optimizer update is computed from.
using Groups = std::span<const Experience>;

/// Divides a batch into `count` runs of whole groups, some of which may be empty.
std::vector<Groups> mini_batches_of(const Batch& batch, std::int64_t count);

/// One token sequence of a batch: an episode, or one of its branches.
struct TrainingRow {
  const Experience* group;
  std::size_t index;  ///< The episode's index in its group.
  const Episode* sequence;
  std::size_t first_token = 0;  ///< The number of generated tokens in earlier branches.

  [[nodiscard]] const Episode& episode() const { return *sequence; }
  [[nodiscard]] const Episode& whole() const { return group->samples.episodes[index]; }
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
  TrainingRows(Groups groups, const LossSettings& settings);
  TrainingRows(const TrainingRows&) = delete;

  [[nodiscard]] const std::vector<TrainingRow>& rows() const { return rows_; }
  /// Returns the number of generated tokens in the whole batch.
  [[nodiscard]] std::size_t tokens() const { return tokens_; }
  /// Appends the row's tokens to `columns`. Throws if the row lacks a log-probability.
  void append(const TrainingRow& row, bool with_reference, TokenColumns& columns) const;

 private:
  void add_rows(const Experience& group, std::size_t index);
  [[nodiscard]] double weight_of_token_in(const Episode& episode) const;

  const LossSettings& settings_;
  std::vector<TrainingRow> rows_;
  std::size_t episodes_ = 0;
  std::size_t tokens_ = 0;
  std::size_t contributing_tokens_ = 0;
  std::deque<Episode> branches_;
};

}  // namespace rlrun::rl
