#include "rl/torch/trainer/objective.hpp"

#include <rlrun/rl/advantages.hpp>
#include <rlrun/rl/losses.hpp>

#include <ATen/TensorOperators.h>
#include <ATen/ops/tensor.h>
#include <c10/core/GradMode.h>

#include <cmath>

#include "rl/torch/trainer/surrogate.hpp"

namespace rlrun::rl {

Objective::Objective(Groups groups, const LossSettings& settings, ProcessGroup& process_group,
                     const Models& start)
    : settings_(settings), all_(groups, settings) {
  if (is_empty()) return;

  const std::vector<TrainingRow>& rows = all_.rows();
  const std::size_t end = rows.size() * (process_group.rank() + 1) / process_group.size();
  for (auto own = std::span(rows).first(end).subspan(rows.size() * process_group.rank() /
                                                     process_group.size());
       !own.empty();) {
    micro_batches_.push_back(pack(own.first(fitting(own)), start.policy.device()));
    own = own.subspan(micro_batches_.back().rows.size());
  }
  const c10::NoGradGuard no_gradients;

  if (settings.trainer.updates_per_batch() > 1) {
    for (MicroBatch& micro : micro_batches_) {
      micro.old = logprobs_and_masses(start.policy, micro.episodes, settings.sampling.temperature,
                                      settings.truncation_of_sampled());
    }
  }
  if (start.critic) estimate_with_critic(*start.critic, process_group);
}

std::size_t Objective::fitting(std::span<const TrainingRow> rows) const {
  return rows_that_fit(rows, settings_.trainer.micro_batch_size,
                       settings_.trainer.micro_batch_tokens,
                       [](const TrainingRow& row) { return length_of(row.episode()); });
}

Objective::MicroBatch Objective::pack(std::span<const TrainingRow> rows, at::Device device) const {
  MicroBatch micro{{rows.begin(), rows.end()}};
  std::vector<std::int64_t> row_of;
  TokenColumns columns;
  for (const TrainingRow& row : rows) {
    all_.append(row, settings_.trainer.kl > 0, columns);
    row_of.resize(columns.weights.size(), std::ssize(micro.episodes));
    micro.episodes.push_back(&row.episode());
  }
  micro.row_of = at::tensor(row_of, at::kLong).to(device);
  micro.weights = tensor_of(columns.weights).to(device);
  micro.sampled = tensor_of(columns.sampled).to(device);
  micro.reference = tensor_of(columns.reference).to(device);
  micro.advantages = tensor_of(columns.advantages).to(device);
  return micro;
}

void Objective::estimate_with_critic(const Llama& critic, ProcessGroup& process_group) {
  std::vector<double> sums{0, 0};
  for (MicroBatch& micro : micro_batches_) {
    micro.old_values = critic_values(critic, micro.episodes);
    const std::vector<float> all = floats_of(micro.old_values);
    Estimates joined;
    for (const TrainingRow& row : micro.rows) {
      std::vector<float> rewards(row.episode().policy_tokens());
      rewards.back() = static_cast<float>(row.group->rewards.at(row.index));
      const auto first = all.begin() + std::ssize(joined.returns);
      const Estimates own = gae(rewards, {first, first + std::ssize(rewards)},
                                settings_.trainer.critic.gamma, settings_.trainer.critic.lambda);
      std::ranges::copy(own.advantages, std::back_inserter(joined.advantages));
      std::ranges::copy(own.returns, std::back_inserter(joined.returns));
    }
    for (const double each : joined.advantages) sums = {sums[0] + each, sums[1] + each * each};
    micro.advantages = tensor_of(joined.advantages).to(micro.weights.device());
    micro.returns = tensor_of(joined.returns).to(micro.weights.device());
  }

  sums = process_group.sum(sums);
  const auto count = static_cast<double>(all_.tokens());
  const double mean = sums[0] / count;
  const double variance = std::max(0.0, sums[1] - count * mean * mean) / std::max(count - 1, 1.0);
  for (MicroBatch& micro : micro_batches_) {
    micro.advantages = (micro.advantages - mean) / std::sqrt(variance + 1e-8);
  }
}

Objective::Part Objective::part(std::size_t micro_batch, const Models& now) const {
  const MicroBatch& micro = micro_batches_.at(micro_batch);
  const TrainerConfig& settings = settings_.trainer;
  const at::Tensor fresh = logprobs_and_masses(
      now.policy, micro.episodes, settings_.sampling.temperature,
      micro.old.defined() ? Truncation{} : settings_.truncation_of_sampled(), settings.entropy > 0);
  const at::Tensor logprobs = fresh.select(1, 0);
  if (settings.loss == Loss::supervised) return {-(logprobs * micro.weights).sum()};
  const at::Tensor at_start = micro.old.defined() ? micro.old : fresh.detach();
  const PolicyTokens tokens{logprobs,      at_start.select(1, 0), at_start.select(1, 1),
                            micro.sampled, micro.advantages,      micro.row_of};
  const Surrogate surrogate = surrogate_of(tokens, settings);
  at::Tensor terms = surrogate.terms;
  if (settings.entropy > 0) terms = terms - settings.entropy * fresh.select(1, 2);

  const auto add = [&](const at::Tensor& term, double factor) {
    terms = terms + factor * term;
    return term.sum().item<double>() / static_cast<double>(all_.tokens());
  };
  Part part;
  part.gaps = tokens.sampler_gap().abs().sum().item<double>();
  part.tokens = static_cast<double>(logprobs.numel());
  part.clipped = surrogate.is_clipped.sum().item<double>() / static_cast<double>(all_.tokens());
  if (settings.kl > 0) part.kl = add(kl_estimate(logprobs, micro.reference), settings.kl);
  if (settings.loss == Loss::ppo) {
    const at::Tensor values = critic_values(*now.critic, micro.episodes);
    part.value_loss = add(value_loss(values, micro.old_values, micro.returns, settings.critic.clip),
                          settings.critic.weight);
  }
  part.loss = (terms * micro.weights).sum();
  return part;
}

}  // namespace rlrun::rl
