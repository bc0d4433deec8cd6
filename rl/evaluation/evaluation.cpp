#include "rl/evaluation/evaluation.hpp"

#include <fmt/format.h>

#include <cmath>

#include "rl/common/means.hpp"
#include "rl/common/seeds.hpp"
#include "rl/common/waiting.hpp"
#include "rl/evaluation/pending_work.hpp"
#include "rl/evaluation/statistics.hpp"
#include "rl/rewards/verifier.hpp"
#include "rl/tracking/batch_log.hpp"

namespace rlrun::rl {
namespace {

constexpr std::chrono::seconds kStopGrace{10};

/// Returns a prompt's scored episodes, or why there are none.
std::variant<Experience, std::string> outcome_of(const Work& work, const Roles& roles,
                                                 std::int64_t episodes) try {
  Experience group = experience_of(work, roles);
  if (std::ssize(group.rewards) != episodes)
    throw Error(fmt::format("{} episodes have {} rewards", episodes, group.rewards.size()));
  for (const double reward : group.rewards) {
    if (!std::isfinite(reward)) return fmt::format("a reward was {}", reward);
  }
  return group;
} catch (const Timeout& error) {
  cancel(work);
  return error.what();
} catch (const RemoteError& error) {
  return error.what();
} catch (const Overdue& error) {
  return error.what();
} catch (const Restarted& error) {
  return error.what();
}

}  // namespace

std::vector<std::size_t> Evaluation::sets_of(const Config& config, const PromptSets& data) {
  std::vector<std::size_t> sources;
  for (std::size_t source = 1; source < config.source_count(); ++source) {
    if (!data.evaluated(config, source).empty()) sources.push_back(source);
  }
  return sources;
}

Evaluation::~Evaluation() { cancel_all(); }

void Evaluation::cancel_all() const {
  for (const Set& set : sets_) {
    for (const Work& work : set.pending) cancel(work);
  }
}

void Evaluation::add(std::size_t source, Start start) {
  sets_.push_back({source, std::move(start)});
}

void Evaluation::start() {
  for (Set& set : sets_) {
    const Start start = std::exchange(set.start, {});
    if (!start) continue;
    for (long row = 0; Prompt prompt : run_.data.evaluated(run_.config, set.source)) {
      prompt.source = set.source;
      prompt.step = step_;
      prompt.index = prompt.position = row++;
      // The seed is the same at every step, so that two steps differ only by their weights.
      prompt.seed = seed_for(run_.config.seed, Purpose::evaluation, 0, prompt.index);
      try {
        set.pending.push_back(start(prompt));
      } catch (const Failed& error) {
        set.faults.emplace_back(error.what());
      }
    }
  }
}

std::vector<Experience> Evaluation::gather(Set& set) const {
  const std::int64_t size = run_.config.source(set.source).sampling.rollouts_per_example;
  std::vector<Experience> groups;
  for (const Work& work : set.pending) {
    auto outcome = outcome_of(work, run_.config.roles, size);
    if (auto* group = std::get_if<Experience>(&outcome)) {
      groups.push_back(std::move(*group));
    } else {
      set.faults.push_back(std::get<std::string>(outcome));
    }
  }
  return groups;
}

Metrics Evaluation::figures_of(const Set& set, const std::vector<Experience>& groups) const {
  const SourceConfig source = run_.config.source(set.source);
  const std::int64_t size = source.sampling.rollouts_per_example;
  Means means;
  std::vector<std::vector<double>> rewards;
  double lowest = 0;
  for (const Experience& group : groups) {
    for (const Episode& episode : group.samples.episodes) means.add("", episode);
    lowest = std::min(lowest, std::ranges::min(rewards.emplace_back(group.rewards)));
  }
  rewards.insert(rewards.end(), set.faults.size(), std::vector(size, lowest));
  Metrics own = means.result();
  own.merge(evaluation_statistics(rewards));
  own["failed"] = static_cast<double>(set.faults.size());
  if (const auto overlap = run_.data.of(source.held_out_of.value_or(set.source)).overlap)
    own["overlap"] = static_cast<double>(overlap);

  const std::vector<std::size_t> all = sets_of(run_.config, run_.data);
  if (!set.faults.empty()) {
    run_.folder.announce(
        "drop",
        fmt::format("{} of the {} held-out prompts{} fail, and count as {:g}; the first: {}",
                    set.faults.size(), rewards.size(),
                    all.size() > 1 ? " of " + source.task.name : "", lowest,
                    with_verifiers_exception(set.faults.front(), run_.verifier_log)));
  }
  Metrics metrics;
  for (const auto& [name, value] : own)
    metrics[fmt::format("eval/{}/{}", source.task.name, name)] = value;
  if (set.source != all.front()) return metrics;
  metrics["eval_accuracy"] = own[fmt::format("mean@{}", size)];
  metrics["eval_failed"] = own["failed"];
  metrics["eval_truncated_share"] = own["truncated_share"];
  return metrics;
}

Metrics Evaluation::finish(bool may_be_stopped) try {
  start();
  std::optional<StopWatcher> watcher;
  if (may_be_stopped) watcher.emplace(run_.session, [this] { cancel_all(); }, kStopGrace);
  Metrics metrics;
  BatchFile file(run_.config, step_);
  for (Set& set : sets_) {
    const std::vector<Experience> groups = gather(set);
    for (const Experience& group : groups) file.add(group);
    metrics.merge(figures_of(set, groups));
  }
  run_.folder.batches().add(BatchKind::evaluation, file);
  return metrics;
} catch (const Cancelled&) {
  if (!run_.session.stop_requested()) throw;
  run_.folder.announce("drop", "the stop leaves this step without its evaluation");
  return {};
}

}  // namespace rlrun::rl
