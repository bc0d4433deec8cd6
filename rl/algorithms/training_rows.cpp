#include "rl/algorithms/training_rows.hpp"

#include <rlrun/errors.hpp>

#include <algorithm>
#include <cmath>

namespace rlrun::rl {
namespace {

bool contributes(const TrainingRow& row, const TrainerConfig& settings) {
  // Treat an advantage below this threshold as zero. It is only rounding error, as when all
  // rollouts of a prompt have the same reward.
  constexpr double kNothing = 1e-9;
  const bool has_none = std::abs(row.group->advantages.at(row.index)) < kNothing;
  return !has_none || settings.kl > 0 || settings.loss == Loss::ppo;
}

}  // namespace

TrainingRows::TrainingRows(const Batch& batch, const LossSettings& settings) : settings_(settings) {
  for (const Experience& group : batch.groups) {
    for (std::size_t index = 0; index < group.samples.episodes.size(); ++index, ++episodes_) {
      const std::size_t count = group.samples.episodes[index].policy_tokens();
      const TrainingRow row{&group, index};
      if (count > 0 && contributes(row, settings.trainer)) rows_.push_back(row);
      tokens_ += count;
    }
  }
}

double TrainingRows::weight_of_token_in(const Episode& episode) const {
  std::size_t divisor = tokens_;
  if (settings_.trainer.loss == Loss::grpo) divisor = episodes_ * episode.policy_tokens();
  if (settings_.trainer.loss == Loss::dr_grpo) divisor = episodes_ * settings_.sampling.max_tokens;
  return 1 / static_cast<double>(divisor);
}

void TrainingRows::append(const TrainingRow& row, bool with_reference,
                          TokenColumns& columns) const {
  const std::size_t end = columns.weights.size() + row.episode().policy_tokens();
  columns.weights.resize(end, static_cast<float>(weight_of_token_in(row.episode())));
  columns.advantages.resize(end, static_cast<float>(row.group->advantages.at(row.index)));
  for (const Turn& turn : row.episode().turns) {
    if (turn.from_policy) std::ranges::copy(turn.logprobs, std::back_inserter(columns.sampled));
  }
  if (columns.sampled.size() != end)
    throw Error("a turn's tokens and log-probabilities differ in number");
  if (!with_reference) return;
  if (row.index < row.group->reference.size()) {
    std::ranges::copy(row.group->reference[row.index], std::back_inserter(columns.reference));
  }
  if (columns.reference.size() != end) {
    throw Error("trainer.loss.kl is above 0, so each token needs a reference log-probability");
  }
}

}  // namespace rlrun::rl
