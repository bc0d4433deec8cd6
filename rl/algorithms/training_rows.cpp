#include "rl/algorithms/training_rows.hpp"

#include <rlrun/errors.hpp>

#include <algorithm>
#include <cmath>

#include "rl/common/branches.hpp"

namespace rlrun::rl {
namespace {

bool contributes(double advantage, const TrainerConfig& settings) {
  // Treat an advantage below this threshold as zero. It is only rounding error, as when all
  // rollouts of a prompt have the same reward.
  constexpr double kNothing = 1e-9;
  const bool has_none = std::abs(advantage) < kNothing;
  return !has_none || settings.kl > 0 || settings.entropy > 0 || settings.loss == Loss::ppo ||
         !settings.loss_function.empty();
}

}  // namespace

std::vector<Groups> mini_batches_of(const Batch& batch, std::int64_t count) {
  std::vector<Groups> parts;
  const std::int64_t size = std::ssize(batch.groups);
  for (std::int64_t index = 0; index < count; ++index) {
    const std::int64_t first = size * index / count;
    parts.push_back(Groups(batch.groups).subspan(first, size * (index + 1) / count - first));
  }
  return parts;
}

TrainingRows::TrainingRows(Groups groups, const LossSettings& settings) : settings_(settings) {
  for (const Experience& group : groups) {
    for (std::size_t index = 0; index < group.samples.episodes.size(); ++index, ++episodes_) {
      const std::size_t count = group.samples.episodes[index].policy_tokens();
      tokens_ += count;
      if (count == 0 || !contributes(group.advantages.at(index), settings.trainer)) continue;
      contributing_tokens_ += count;
      add_rows(group, index);
    }
  }
}

void TrainingRows::add_rows(const Experience& group, std::size_t index) {
  const Episode& whole = group.samples.episodes[index];
  if (!has_branches(whole)) return rows_.push_back({&group, index, &whole});
  std::size_t first_token = 0;
  for (Episode& branch : branches_of(whole)) {
    const std::size_t count = branch.policy_tokens();
    if (count == 0) continue;
    rows_.push_back({&group, index, &branches_.emplace_back(std::move(branch)), first_token});
    first_token += count;
  }
}

double TrainingRows::weight_of_token_in(const Episode& episode) const {
  const Loss loss = settings_.trainer.loss;
  std::size_t divisor = tokens_;
  if (loss == Loss::grpo || loss == Loss::gspo) divisor = episodes_ * episode.policy_tokens();
  if (loss == Loss::dr_grpo) divisor = episodes_ * settings_.sampling.max_tokens;
  if (loss == Loss::dppo) divisor = contributing_tokens_;
  return 1 / static_cast<double>(divisor);
}

void TrainingRows::append(const TrainingRow& row, bool with_reference,
                          TokenColumns& columns) const {
  const std::size_t end = columns.weights.size() + row.episode().policy_tokens();
  columns.weights.resize(end, static_cast<float>(weight_of_token_in(row.whole())));
  columns.advantages.resize(end, static_cast<float>(row.group->advantages.at(row.index)));
  for (const Turn& turn : row.episode().turns) {
    if (turn.from_policy) std::ranges::copy(turn.logprobs, std::back_inserter(columns.sampled));
  }
  if (columns.sampled.size() != end)
    throw Error("a turn's tokens and log-probabilities differ in number");
  if (!with_reference) return;
  const Logprobs& reference = row.group->reference;
  if (row.index >= reference.size() || reference[row.index].size() != row.whole().policy_tokens())
    throw Error("trainer.loss.kl is above 0, so each token needs a reference log-probability");
  std::ranges::copy(
      std::span(reference[row.index]).subspan(row.first_token, row.episode().policy_tokens()),
      std::back_inserter(columns.reference));
}

}  // namespace rlrun::rl
