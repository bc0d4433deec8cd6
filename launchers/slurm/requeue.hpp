// Requeues a Slurm job: before its time limit, on SIGUSR1 and when it is preempted (guarantee R7),
// and when it has lost its head node (guarantee S6).
#pragma once

#include "base/process/stop_notice.hpp"
#include "launchers/common/program.hpp"
#include "launchers/slurm/job.hpp"

namespace rlrun::slurm {

/// Asks the drivers to stop before the job's time limit or on SIGUSR1, and then requeues the job.
/// It runs on the head node. If the drivers never check for a stop request, the user's program runs
/// until Slurm ends it, and the job is not requeued. Such a program is assumed to keep no
/// checkpoint, so every requeue would start it from scratch.
class TimeLimitMonitor final : public launchers::ProgramHooks {
 public:
  TimeLimitMonitor(const Job& job, const launchers::Launch& launch) : job_(job), launch_(launch) {}

  void prepare(Environment& programs) override { notice_.show_to(programs); }
  void on_signal(int number) override;
  Duration tend() override;
  [[nodiscard]] bool is_late() const override { return is_late_; }

  /// Requeues the job if it needs another attempt. Call it after the cluster has ended, with the
  /// exit status of the user's program.
  void conclude(launchers::Subreaper& parent, int status);

 private:
  void read_limit();
  /// Returns why the job must be requeued, or nothing if it need not be. Call it after the user's
  /// program has exited.
  std::optional<std::string> reason_to_requeue(launchers::Subreaper& parent, int status);
  /// Requeues the job, and returns whether it did. It refuses if neither this run of the job nor
  /// the previous one made any progress.
  bool requeue_unless_stalled(const std::string& why);

  const Job& job_;
  const launchers::Launch& launch_;
  StopNotice notice_;
  TimePoint next_look_{};
  TimePoint end_ = kNever;
  Duration margin_{};
  bool is_late_ = false;
  bool was_signalled_ = false;
  bool is_ending_ = false;  ///< Whether a termination signal, such as SIGTERM, has arrived.
  bool has_tried_ = false;  ///< Whether a requeue has been attempted.
};

/// Requeues the Slurm job if its head node is confirmed to be gone. A node that cannot reach the
/// head calls this; the check is needed because that node may itself be disconnected. `has_ended`
/// returns whether the cluster is known to have shut down by itself.
void requeue_if_head_is_gone(launchers::Subreaper& parent, const Job& job,
                             const launchers::Launch& launch, const discovery::Contact& head,
                             const std::function<bool()>& has_ended);

}  // namespace rlrun::slurm
