#include "launchers/slurm/requeue.hpp"

#include <rlrun/errors.hpp>

#include <fmt/format.h>

#include <algorithm>

#include "base/log.hpp"
#include "base/os/environment.hpp"
#include "base/os/files.hpp"
#include "base/text.hpp"
#include "launchers/slurm/controller.hpp"

namespace rlrun::slurm {
namespace {

using namespace std::chrono_literals;
using Flag = StopNotice::Flag;

/// How often to read the time limit again, since an administrator may change it.
constexpr Duration kLookInterval = 10min;
/// The launcher's last chance to requeue the job comes this long before the job's time limit. Once
/// Slurm has ended a job, the job can no longer requeue itself.
constexpr Duration kLastMoment = 5s;
/// After a signal has killed the program, how long the launcher waits to receive that signal too.
/// Slurm signals a step's processes one after another, so the program may get it first.
constexpr Duration kSignalLag = 2s;

/// Requeues the job. If it cannot, reports why and returns false.
bool try_to_requeue(const Job& job, const launchers::Launch& launch, const std::string& why) {
  try {
    if (job.restarts >= launch.max_requeues) {
      throw Error(fmt::format("it has been {} times already (--max-requeues)", job.restarts));
    }
    report(fmt::format("{}; requeueing job {}", why, job.name_for_commands));
    requeue(job);
    return true;
  } catch (const Error& error) {
    report(fmt::format("{}, but job {} is not requeued: {}", why, job.name_for_commands,
                       error.what()));
    return false;
  }
}

/// Records whether this attempt at the job has stalled, which means that it made no progress.
/// Returns true if both this attempt and the previous one have stalled.
bool is_second_stall(const Job& job, bool is_stalled) {
  const std::filesystem::path file = home_folder() / "steps" / ("stalled-" + job.id);
  std::error_code absent;
  try {
    const bool is_second = is_stalled && exists(file, absent) &&
                           parse_number<std::size_t>(read_file(file)) == job.restarts - 1;
    remove(file, absent);
    if (!is_stalled || is_second) return is_second;
    make_folders(file.parent_path());
    replace_file(file, std::to_string(job.restarts));
  } catch (const Error& error) {
    report(error.what());
  }
  return false;
}

/// Waits up to `limit`, and returns true as soon as Slurm begins to end the job.
bool is_ended_within(launchers::Subreaper& parent, Duration limit) {
  const TimePoint deadline = deadline_after(limit);
  do {
    const auto signal = parent.wait(deadline - steady_now());
    if (signal && launchers::asks_to_end(signal->number)) return true;
  } while (steady_now() < deadline);
  return false;
}

bool answers(const discovery::Contact& head) {
  try {
    return discovery::HeadClient(head).cluster(3s) != nullptr;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

void TimeLimitMonitor::on_signal(int number) {
  is_ending_ |= launchers::asks_to_end(number);
  if (number != SIGUSR1) return;
  was_signalled_ = true;
  notice_.raise(Flag::posted);
}

void TimeLimitMonitor::read_limit() {
  try {
    const Standing standing = standing_of(job_);
    end_ = standing.limit ? deadline_after(standing.left) : kNever;
    margin_ =
        std::clamp<Duration>(standing.limit.value_or(0s) / 10, 20s, launchers::kCheckpointGrace);
  } catch (const Error& error) {
    if (next_look_ == TimePoint{})
      report(std::string("cannot read the job's time limit: ") + error.what());
  }
  margin_ = launch_.stop_before.value_or(margin_);
}

Duration TimeLimitMonitor::tend() {
  if (is_ending_ || has_tried_) return forever;
  if (steady_now() < next_look_) return next_look_ - steady_now();
  read_limit();
  // Allow one second of slack, since Slurm reports the remaining time in whole seconds.
  const auto is_due = [&](Duration before) { return end_ - before - 1s <= steady_now(); };
  if (is_due(margin_) && !std::exchange(is_late_, true)) notice_.raise(Flag::posted);
  if (is_due(kLastMoment) && notice_.has(Flag::listening)) {
    requeue_unless_stalled(
        "the driver has not stopped in time for the job's limit (--stop-before)");
  }
  const Duration before = is_late_ ? kLastMoment : std::max(margin_, kLastMoment);
  next_look_ = deadline_after(
      is_due(before) ? kLookInterval
                     : std::min<Duration>(end_ - before - steady_now(), kLookInterval));
  return next_look_ - steady_now();
}

bool TimeLimitMonitor::requeue_unless_stalled(const std::string& why) {
  has_tried_ = true;
  const bool is_stalled = notice_.has(Flag::tracks_progress) && !notice_.has(Flag::progressed);
  // Do not count a preempted attempt as stalled, even if it made no progress.
  if (!is_second_stall(job_, is_stalled && !is_ending_)) return try_to_requeue(job_, launch_, why);
  report(fmt::format(
      "{}, but job {} is not requeued: two attempts in a row have made no progress. It needs a "
      "longer time limit, or a longer --stop-before",
      why, job_.name_for_commands));
  return false;
}

std::optional<std::string> TimeLimitMonitor::reason_to_requeue(launchers::Subreaper& parent,
                                                               int status) {
  const auto died_of = [&](int signal) { return status == ExitStatus{.signal = signal}.as_code(); };
  if (!was_signalled_ && !is_ending_) {
    is_ended_within(parent, died_of(SIGUSR1) || died_of(SIGTERM) ? kSignalLag : 0s);
  }
  const bool has_stopped =
      notice_.has(Flag::stopped) ||
      (was_signalled_ ? status == 0 || died_of(SIGUSR1) : status == 0 && notice_.has(Flag::heard));
  // Before requeueing, wait briefly in case a SIGTERM from `scancel` is on its way. Requeueing a
  // job that is being cancelled would revive it.
  if (has_stopped && !is_ending_) is_ended_within(parent, 100ms);
  if (!is_ending_) {
    if (!has_stopped) return std::nullopt;
    return is_late_ && !was_signalled_ ? "the job's time is nearly up" : "SIGUSR1 has come";
  }
  try {
    // Before Slurm 24.05, a preempted job that exits in its grace time counts as complete, so Slurm
    // does not requeue it.
    if (is_preempted_for_requeue(job_)) return "the job is preempted";
  } catch (const Error& error) {
    report(std::string("cannot ask Slurm whether the job is preempted: ") + error.what());
  }
  return std::nullopt;
}

void TimeLimitMonitor::conclude(launchers::Subreaper& parent, int status) {
  if (has_tried_) return;
  const auto why = reason_to_requeue(parent, status);
  if (!why) is_second_stall(job_, false);
  // Wait for Slurm to end the job, or the batch script would go on as if the program had finished.
  if (why && requeue_unless_stalled(*why)) is_ended_within(parent, 30s);
}

void requeue_if_head_is_gone(launchers::Subreaper& parent, const Job& job,
                             const launchers::Launch& launch, const discovery::Contact& head,
                             const std::function<bool()>& has_ended) {
  // Before requeueing the job, wait 5 s, which lets the head node's launcher finish if it is still
  // alive. Add a second per node rank, so that the nodes try in turn: only one needs to succeed.
  const auto turn = static_cast<int>(std::min<std::size_t>(job.step->node_rank, 30));
  if (is_ended_within(parent, 5s + turn * 1s) || has_ended()) return;
  try {
    const auto is_this_attempt = [&] {
      const Standing standing = standing_of(job);
      return standing.state == "RUNNING" && standing.restarts == job.restarts;
    };
    // Query Slurm's controller before trying the head again. If the controller answers, this node's
    // network works, so a silent head really is gone.
    if (!is_this_attempt() || answers(head) || !is_this_attempt()) return;
    try_to_requeue(job, launch, "the head's node is lost");
  } catch (const Error& error) {
    report(std::string("cannot ask Slurm to requeue the job: ") + error.what());
  }
}

}  // namespace rlrun::slurm
