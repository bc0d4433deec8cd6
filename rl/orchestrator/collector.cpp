#include "rl/orchestrator/collector.hpp"

#include <rlrun/detail/urgency.hpp>

#include <fmt/format.h>

#include <cmath>

#include "rl/algorithms/reward_shaping.hpp"
#include "rl/common/waiting.hpp"
#include "rl/environments/users_advantages.hpp"
#include "rl/evaluation/pending_work.hpp"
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

/// Waits for a prompt's results. A stop request cancels the calls.
Experience await(const Work& work, const Roles& roles, const Session& session) {
  const StopWatcher watcher(session, [&] { cancel(work); });
  return experience_of(work, roles);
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
  if (wanted_ == 0 || replay()) return;
  const double factor = run.config.sampling.oversampling_factor;
  if (factor > 1 && step < run.trained + run.config.max_staleness) {
    const std::int64_t full = std::llround(static_cast<double>(wanted_) * (factor - 1));
    extra_ = std::max<std::int64_t>(std::max<std::int64_t>(full, 1) - run.surplus.size, 0);
    run.surplus.size += extra_;
  }
  start(wanted_ + extra_);
}

bool Collector::replay() {
  replayed_ = run_.replay.take(step_ + 1, run_.loader);
  if (!replayed_) return false;
  std::vector<Prompt> prompts;
  for (const long index : replayed_->prompts) {
    prompts.push_back(run_.loader.take_at(index, step_, std::ssize(taken_)));
    taken_.push_back(index);
  }
  for (Experience& group : replayed_->groups)
    group.samples.prompt = prompts.at(group.samples.prompt.position);
  return true;
}

Collector::~Collector() {
  for (const Job& job : jobs_) cancel(job.work);
  if (run_.lineage != lineage_) return;
  run_.surplus.size -= extra_;
  for (const long index : taken_) run_.loader.give_back(index);
  for (const Job& job : jobs_) run_.loader.give_back(job.prompt.index);
}

void Collector::start(std::size_t count) {
  for (; count > 0; --count) {
    const Prompt prompt = run_.loader.take(step_, started_++);
    // Until `recipe_` has returned, only this list can give the prompt back.
    taken_.push_back(prompt.index);
    jobs_.push_back({prompt, recipe_(prompt), run_.trained + run_.config.max_staleness});
    taken_.pop_back();
  }
}

void Collector::replace(std::size_t count) {
  const rlrun::detail::UrgentCalls urgent;
  start(count);
}

Batch Collector::collect() {
  if (run_.lineage != lineage_) throw Error("this Sampling is from before the last restore");
  if (is_collected_) throw Error("this Sampling has been collected already");
  Batch batch{step_};
  if (replayed_) {
    batch.groups = std::move(replayed_->groups);
  } else if (!(run_.config.sampling.oversampling_factor > 1 ? oversample(batch)
                                                            : sample_in_rounds(batch))) {
    run_.record.abandoned = true;
    return {step_};
  }
  const Metrics figures = replayed_ ? replayed_->figures : figures_of(batch);
  for (const auto& [name, value] : figures) run_.record.metrics[name] = value;
  std::vector<std::vector<double>> scores;
  scores.reserve(batch.groups.size());
  for (const Experience& group : batch.groups) scores.push_back(group.rewards);
  give_all_advantages(batch);
  if (replayed_) {
    run_.record.metrics["replayed"] = 1;
  } else if (wanted_ > 0) {
    log(batch, std::move(scores), figures);
  }
  taken_.clear();
  is_collected_ = wanted_ > 0;
  run_.record.slot_seconds += figures_.slot_seconds();
  run_.record.end_phase("sample");
  run_.on_collected();
  return batch;
}

bool Collector::sample_in_rounds(Batch& batch) {
  for (int round = 1;; ++round) {
    while (!jobs_.empty()) {
      if (!settle_first(batch)) return false;
    }
    if (batch.groups.size() == wanted_) return true;
    require_hope(round == kMaxRounds);
    if (round == kMaxRounds) return true;
    replace(wanted_ - batch.groups.size());
  }
}

bool Collector::oversample(Batch& batch) {
  Surplus& surplus = run_.surplus;
  for (; wanted_ > 0 && !surplus.carried.empty(); surplus.carried.pop_back(), ++extra_) {
    jobs_.push_front(std::move(surplus.carried.back()));
    run_.loader.carry(jobs_.front().prompt.index, step_);
  }
  while (batch.groups.size() < wanted_ && !jobs_.empty()) {
    bring_next_forward(jobs_, step_, run_.session,
                       from_seconds(run_.config.roles.rollout.deadline));
    const std::size_t before = batch.groups.size();
    if (!settle_first(batch)) return false;
    if (batch.groups.size() > before) continue;
    if (std::cmp_less(started_, kMaxRounds * wanted_)) replace(1);
    require_hope(jobs_.empty());
  }
  surplus.size += std::ssize(jobs_) - std::exchange(extra_, 0);
  for (; !jobs_.empty(); jobs_.pop_front()) {
    run_.loader.carry(jobs_.front().prompt.index, step_ + 1);
    surplus.carried.push_back(std::move(jobs_.front()));
  }
  return true;
}

void Collector::require_hope(bool is_last_try) const {
  if (faults_ == taken_.size() && (faults_ >= kHopelessFaults || is_last_try)) {
    throw Error(fmt::format("all {} prompts that step {} tried have failed; the first: {}", faults_,
                            step_ + 1, first_fault_));
  }
}

bool Collector::settle_first(Batch& batch) {
  try {
    settle(jobs_.front(), batch);
  } catch (const Cancelled&) {
    if (run_.session.stop_requested()) return false;
    throw;
  }
  taken_.push_back(jobs_.front().prompt.index);
  jobs_.pop_front();
  return true;
}

void Collector::settle(Job& job, Batch& batch) {
  const auto again = [&] {
    if (++job.tries > kMaxTries) throw;
    {
      const rlrun::detail::UrgentCalls urgent;
      cancel(std::exchange(job.work, recipe_(job.prompt)));
    }
    settle(job, batch);
  };
  try {
    Experience group = await(job.work, run_.config.roles, run_.session);
    group.samples.prompt.step = step_;
    group.samples.prompt.position = std::ssize(taken_);
    figures_.add(group);
    run_.faults_in_a_row.erase(job.prompt.source);
    if (const auto why = judge(group, step_, run_.config.max_staleness, run_.config.sampling)) {
      log_.add(group, why->reason);
      return drop(job, *why);
    }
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

void Collector::give_all_advantages(Batch& batch) const {
  const Config& config = run_.config;
  give_advantages(batch, config.sampling, config.trainer.advantage, config.seed);
  if (!config.trainer.advantage_function.empty())
    give_users_advantages(batch, config.trainer.advantage_function, run_.python);
}

void Collector::log(Batch& batch, std::vector<std::vector<double>> scores, const Metrics& figures) {
  // The log has the rewards that were scored, as `reward_mean` does, and not the shaped ones.
  for (std::size_t index = 0; Experience & group : batch.groups) {
    std::swap(group.rewards, scores[index]);
    log_.add(group);
    std::swap(group.rewards, scores[index++]);
  }
  log_.close({run_.replay.recipe_for(step_ + 1), taken_, figures});
  run_.folder.batches().add(BatchKind::training, log_);
}

void Collector::drop(const Job& job, const Drop& why) {
  cancel(job.work);
  ++dropped_[why.reason];
  if (why.reason == kUniform) return;
  const std::string text =
      fmt::format("step {} drops prompt {}: {}", step_ + 1, job.prompt.index, why.text);
  // Otherwise the other environments would take a broken one's place for the rest of the run.
  if (figures_.has_several_environments() &&
      ++run_.faults_in_a_row[job.prompt.source] == 2 * kHopelessFaults) {
    throw Error(fmt::format("the last {} prompts of '{}' have failed; the last: {}",
                            2 * kHopelessFaults, run_.config.source(job.prompt.source).task.name,
                            why.text));
  }
  if (++faults_ > 1) return run_.folder.add_event({"drop", "", "", text});
  first_fault_ = why.text;
  run_.folder.announce("drop", text);
}

Metrics Collector::figures_of(const Batch& batch) const {
  long oldest = 0;
  for (const Experience& group : batch.groups) oldest = std::max(oldest, staleness(group, step_));
  Metrics metrics = figures_.result(in_seconds(steady_now() - start_));
  metrics["staleness"] = static_cast<double>(oldest);
  if (run_.config.max_staleness > 0) metrics["staleness_mean"] = mean_staleness(batch);
  if (run_.config.sampling.oversampling_factor > 1)
    metrics["carried_prompts"] = static_cast<double>(run_.surplus.carried.size());
  metrics["dropped_prompts"] = static_cast<double>(taken_.size() - batch.groups.size());
  metrics["dropped_share"] = metrics["dropped_prompts"] / static_cast<double>(taken_.size());
  for (const auto& [reason, count] : dropped_) {
    metrics["dropped_" + reason] = static_cast<double>(count);
  }
  return metrics;
}

Sampling::Sampling(std::unique_ptr<Collector> collector) : collector_(std::move(collector)) {}
Sampling::Sampling(Sampling&&) noexcept = default;
Sampling& Sampling::operator=(Sampling&&) noexcept = default;
Sampling::~Sampling() = default;

Batch Sampling::collect() { return collector_->collect(); }

}  // namespace rlrun::rl
