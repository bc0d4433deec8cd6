#include "rl/orchestrator/collector.hpp"

#include <fmt/format.h>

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
  if (wanted_ > 0 && !replay()) start_round(wanted_);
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
  if (replayed_) {
    batch.groups = std::move(replayed_->groups);
  } else if (!sample(batch)) {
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
  run_.record.end_phase("sample");
  run_.on_collected();
  return batch;
}

bool Collector::sample(Batch& batch) {
  for (int round = 1;; ++round) {
    if (!finish_round(batch)) return false;
    if (batch.groups.size() == wanted_) break;
    if (faults_ == taken_.size() && (faults_ >= kHopelessFaults || round == kMaxRounds)) {
      throw Error(fmt::format("all {} prompts that step {} tried have failed; the first: {}",
                              faults_, step_ + 1, first_fault_));
    }
    if (round == kMaxRounds) break;
    start_round(wanted_ - batch.groups.size());
  }
  return true;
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
    Experience group = await(job.work, run_.config.roles, run_.session);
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
