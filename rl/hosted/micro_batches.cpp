#include "rl/hosted/micro_batches.hpp"

#include <rlrun/errors.hpp>

#include <algorithm>
#include <numeric>
#include <optional>
#include <set>

namespace rlrun::rl {
namespace {

using Bins = std::vector<std::vector<std::size_t>>;

/// Returns the number of an episode's tokens up to its last generated one.
std::int64_t trained_length(const Episode& episode) {
  std::int64_t all = 0;
  std::int64_t trained = 0;
  for (const Turn& turn : episode.turns) {
    all += std::ssize(turn.tokens);
    if (turn.from_policy && !turn.tokens.empty()) trained = all;
  }
  return trained;
}

/// Puts each episode, longest first, into the lightest of `count` micro-batches that has room for
/// another. Returns nothing if one does not fit there.
std::optional<Bins> fill_bins(std::span<const std::int64_t> lengths,
                              std::span<const std::size_t> longest_first, std::size_t count,
                              const MicroBatchLimits& limits) {
  Bins bins(count);
  std::set<std::pair<std::int64_t, std::size_t>> by_load;
  for (std::size_t bin = 0; bin < count; ++bin) by_load.emplace(0, bin);
  for (const std::size_t index : longest_first) {
    if (by_load.empty()) return std::nullopt;
    auto [load, bin] = by_load.extract(by_load.begin()).value();
    bins[bin].push_back(index);
    load += lengths[limits.packs ? index : bins[bin].front()];
    if (load > limits.tokens && bins[bin].size() > 1) return std::nullopt;
    if (std::ssize(bins[bin]) < limits.episodes) by_load.emplace(load, bin);
  }
  return bins;
}

bool has_reference(const TrainingRow& row) { return row.index < row.group->reference.size(); }

}  // namespace

void FlatEpisodes::add(const Episode& episode) {
  const std::int64_t first = std::ssize(tokens);
  for (const Turn& turn : episode.turns) {
    for (const std::int32_t token : turn.tokens) {
      if (turn.from_policy && std::ssize(tokens) == first)
        throw Error("an episode must begin with a prompt, not with the policy's turn");
      if (turn.from_policy) targets.push_back(static_cast<std::int32_t>(tokens.size()));
      tokens.push_back(token);
    }
  }
  lengths.push_back(static_cast<std::int32_t>(trained_length(episode)));
  tokens.resize(first + lengths.back());
}

Bins balance(std::span<const std::int64_t> lengths, std::size_t ranks,
             const MicroBatchLimits& limits) {
  std::vector<std::size_t> order(lengths.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater{}, [&](std::size_t each) { return lengths[each]; });
  // Growing by a twentieth keeps the number of tries small, for at most that many passes too many.
  for (std::size_t passes = 1;; passes += 1 + passes / 20) {
    if (auto bins = fill_bins(lengths, order, passes * ranks, limits)) return std::move(*bins);
  }
}

RankShare share_of(Groups groups, const LossSettings& settings, bool packs, std::size_t rank,
                   std::size_t ranks) {
  const TrainerConfig& trainer = settings.trainer;
  const TrainingRows all(groups, settings);
  const std::vector<TrainingRow>& rows = all.rows();
  RankShare share{.tokens = all.tokens(),
                  .needs_reference = trainer.kl > 0 && !std::ranges::all_of(rows, has_reference)};
  std::vector<std::int64_t> lengths(rows.size());
  std::ranges::transform(rows, lengths.begin(),
                         [](const TrainingRow& row) { return trained_length(row.episode()); });
  const Bins bins =
      balance(lengths, ranks, {trainer.micro_batch_size, trainer.micro_batch_tokens, packs});
  for (std::size_t bin = rank; bin < bins.size(); bin += ranks) {
    FlatMicroBatch& micro = share.micro_batches.emplace_back();
    FlatEpisodes episodes;
    for (const std::size_t index : bins[bin]) {
      const TrainingRow& row = rows[index];
      episodes.add(row.episode());
      micro.counts.push_back(row.episode().policy_tokens());
      if (trainer.loss == Loss::ppo) micro.rewards.push_back(row.group->rewards.at(row.index));
      all.append(row, trainer.kl > 0 && !share.needs_reference, micro.columns);
    }
    micro.tokens = std::move(episodes.tokens);
    micro.lengths = std::move(episodes.lengths);
    micro.targets = std::move(episodes.targets);
  }
  return share;
}

}  // namespace rlrun::rl
