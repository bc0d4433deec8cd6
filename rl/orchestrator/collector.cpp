#include "rl/orchestrator/collector.hpp"

#include <fmt/format.h>

#include <cmath>

#include "rl/algorithms/reward_shaping.hpp"
#include "rl/common/waiting.hpp"
#include "rl/rewards/verifier.hpp"

namespace rlrun::rl {
namespace {

constexpr int kMaxRounds = 10;
/// The maximum number of attempts for a prompt whose results are lost from the object store. After
/// that, the policy's published weights are assumed to be lost too: the error is rethrown, and the
/// run rolls back to its last checkpoint.
constexpr int kMaxTries = 3;
/// If this many prompts fail in a step and none succeeds, the fault is assumed to be in the actors
/// rather than in the prompts, and the run fails.
constexpr std::size_t kHopelessFaults = 16;

void cancel(const Work& work) {
  work.samples.cancel();
  work.rewards.cancel();
  if (work.reference) work.reference->cancel();
}

/// Returns how long to wait for a prompt's results. Each actor call has its own deadline, so this
/// timeout only matters if an actor has not started yet or has no node to run on.
Duration patience(const Roles& roles) {
  constexpr std::chrono::seconds kRestart{10};
  const double later = std::max(roles.reward.deadline, roles.reference.deadline);
  return from_seconds(roles.rollout.deadline + later) + kRestart;
}

/// Waits for a prompt's results. A stop request cancels the calls.
Experience await(const Work& work, Duration limit, const Session& session) {
  const StopWatcher watcher(session, [&] { cancel(work); });
  Experience group{.rewards = work.rewards.get(limit)};
  if (work.reference) group.reference = work.reference->get(limit);
  group.samples = work.samples.get(limit);
  return group;
}

}  // namespace

Collector::Collector(const Context& run, long step, Recipe recipe)
    : run_(run),
      lineage_(run.lineage),
      step_(step),
      recipe_(std::move(recipe)),
      wanted_(step < run.config.max_steps
                  ? run.config.sampling.batch_size / run.config.sampling.rollouts_per_example
                  : 0) {
  start_round(wanted_);
}

Collector::~Collector() {
  for (const Job& job : jobs_) cancel(job.work);
  if (run_.lineage != lineage_) return;
  for (const long index : taken_) run_.loader.give_back(index);
}

void Collector::start_round(std::size_t count) {
  for (; count > 0; --count) {
    const Prompt prompt = run_.loader.take(step_, std::ssize(taken_));
    taken_.push_back(prompt.index);
    jobs_.push_back({prompt, recipe_(prompt)});
  }
}

Batch Collector::collect() {
  if (run_.lineage != lineage_) throw Error("this Sampling is from before the last restore");
  if (wanted_ > 0 && taken_.empty()) throw Error("this Sampling has been collected already");
  Batch batch{step_};
  for (int round = 1;; ++round) {
    if (!finish_round(batch)) {
      run_.record.abandoned = true;
      return {step_};
    }
    if (batch.groups.size() == wanted_) break;
    if (faults_ == taken_.size() && (faults_ >= kHopelessFaults || round == kMaxRounds)) {
      throw Error(fmt::format("all {} prompts that step {} tried have failed; the first: {}",
                              faults_, step_ + 1, first_fault_));
    }
    if (round == kMaxRounds) break;
    start_round(wanted_ - batch.groups.size());
  }
  record(batch);
  give_advantages(batch, run_.config.sampling, run_.config.trainer.loss, run_.config.seed);
  taken_.clear();
  run_.record.end_phase("sample");
  return batch;
}

bool Collector::finish_round(Batch& batch) {
  for (; !jobs_.empty(); jobs_.pop_front()) {
    try {
      settle(jobs_.front(), batch);
    } catch (const Cancelled&) {
      if (run_.session.stop_requested()) return false;
      throw;
    }
  }
  return true;
}

void Collector::settle(Job& job, Batch& batch) {
  const auto again = [&] {
    if (++job.tries > kMaxTries) throw;
    cancel(std::exchange(job.work, recipe_(job.prompt)));
    settle(job, batch);
  };
  try {
    Experience group = await(job.work, patience(run_.config.roles), run_.session);
    count(group);
    if (const auto why = judge(group, step_, run_.config.max_staleness, run_.config.sampling))
      return drop(job, *why);
    batch.groups.push_back(std::move(group));
  } catch (const ObjectLost&) {
    again();
  } catch (const Unreachable&) {
    again();
  } catch (const Timeout& error) {
    drop(job, {"overdue", error.what()});
  } catch (const Overdue& error) {
    drop(job, {"overdue", error.what()});
  } catch (const RemoteError& error) {
    drop(job, {"failed", with_verifiers_exception(error.what(), run_.verifier_log)});
  } catch (const Restarted& error) {
    drop(job, {"failed", error.what()});
  }
}

void Collector::count(const Experience& group) {
  for (const Episode& episode : group.samples.episodes) {
    ++scored_.episodes;
    scored_.truncated += episode.truncated ? 1 : 0;
  }
  for (const double reward : group.rewards) {
    if (!std::isfinite(reward)) continue;
    scored_.rewards += reward;
    ++scored_.finite_rewards;
  }
}

void Collector::drop(const Job& job, const Drop& why) {
  cancel(job.work);
  ++dropped_[why.reason];
  if (why.reason == kUniform) return;
  const std::string text =
      fmt::format("step {} drops prompt {}: {}", step_ + 1, job.prompt.index, why.text);
  if (++faults_ > 1) return run_.folder.add_event({"drop", "", "", text});
  first_fault_ = why.text;
  run_.folder.announce("drop", text);
}

void Collector::record(const Batch& batch) const {
  long oldest = 0;
  for (const Experience& group : batch.groups) oldest = std::max(oldest, staleness(group, step_));
  Metrics& metrics = run_.record.metrics;
  metrics["reward_mean"] = scored_.rewards / scored_.finite_rewards;
  metrics["truncated_share"] = scored_.truncated / scored_.episodes;
  metrics["staleness"] = static_cast<double>(oldest);
  metrics["dropped_prompts"] = static_cast<double>(taken_.size() - batch.groups.size());
  metrics["dropped_share"] = metrics["dropped_prompts"] / static_cast<double>(taken_.size());
  for (const auto& [reason, count] : dropped_) {
    metrics["dropped_" + reason] = static_cast<double>(count);
  }
}

Sampling::Sampling(std::unique_ptr<Collector> collector) : collector_(std::move(collector)) {}
Sampling::Sampling(Sampling&&) noexcept = default;
Sampling& Sampling::operator=(Sampling&&) noexcept = default;
Sampling::~Sampling() = default;

Batch Sampling::collect() { return collector_->collect(); }

}  // namespace rlrun::rl
