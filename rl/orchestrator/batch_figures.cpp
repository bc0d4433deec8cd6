#include "rl/orchestrator/batch_figures.hpp"

#include <cmath>

namespace rlrun::rl {

BatchFigures::BatchFigures(const Config& config) {
  for (const SourceConfig& source : config.more_sources) {
    if (source.interval == 0) prefixes_.push_back("env/" + source.task.name + "/");
  }
  if (!prefixes_.empty()) prefixes_.insert(prefixes_.begin(), "env/" + config.task.name + "/");
}

void BatchFigures::add(const Experience& group) {
  std::vector<std::string> wanted{""};
  for (std::size_t source = 0; source < prefixes_.size(); ++source) {
    const bool is_own = source == group.samples.prompt.source;
    means_.add(prefixes_[source] + "share", is_own ? 1 : 0);
    if (is_own) wanted.push_back(prefixes_[source]);
  }
  for (const std::string& prefix : wanted) {
    for (const Episode& episode : group.samples.episodes) means_.add(prefix, episode);
    for (const double reward : group.rewards) {
      if (std::isfinite(reward)) means_.add(prefix + "reward_mean", reward);
    }
  }
  for (const Episode& episode : group.samples.episodes) {
    tokens_ += static_cast<double>(episode.policy_tokens());
    longest_ = std::max(longest_, static_cast<double>(episode.policy_tokens()));
    for (const Turn& turn : episode.turns) {
      slot_seconds_ += turn.slot_seconds;
      for (const float logprob : turn.logprobs) surprise_ -= logprob;
    }
  }
}

Metrics BatchFigures::result(double seconds) const {
  Metrics metrics = means_.result();
  metrics.try_emplace("reward_mean", NAN);
  metrics.try_emplace("truncated_share", NAN);
  metrics["entropy"] = surprise_ / tokens_;
  metrics["completion_tokens_max"] = longest_;
  metrics["tokens_per_second"] = tokens_ / seconds;
  return metrics;
}

}  // namespace rlrun::rl
