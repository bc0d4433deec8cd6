// When a job gets another attempt: before its time limit, on SIGUSR1 and when it is preempted (R7),
// and when it has lost its head's node (S6).
#pragma once

#include "base/process/stop_notice.hpp"
#include "launchers/common/program.hpp"
#include "launchers/slurm/job.hpp"

namespace rlrun::slurm {

/// On the head's node. A program whose drivers do not listen runs on until Slurm ends it: it keeps
/// no checkpoint, and would start from nothing for ever.
class TimeLimitMonitor final : public launchers::ProgramHooks {
 public:
  TimeLimitMonitor(const Job& job, const launchers::Launch& launch) : job_(job), launch_(launch) {}

  void prepare(Environment& programs) override { notice_.show_to(programs); }
  void on_signal(int number) override;
  Duration tend() override;

  /// After the cluster has ended, with the program's status.
  void conclude(launchers::Subreaper& parent, int status);

 private:
  void read_limit();
  /// Why the job needs another attempt now that its program has ended, if it does.
  std::optional<std::string> reason_to_requeue(launchers::Subreaper& parent, int status);
  /// As `try_to_requeue`, unless this attempt and the one before it have both been in vain.
  bool requeue_unless_stalled(const std::string& why);

  const Job& job_;
  const launchers::Launch& launch_;
  StopNotice notice_;
  TimePoint next_look_{};
  TimePoint end_ = kNever;
  Duration margin_{};
  bool is_late_ = false;
  bool was_signalled_ = false;
  bool is_ending_ = false;  ///< The job has been told to end.
  bool has_tried_ = false;  ///< To requeue it.
};

/// On a node that has lost the head, and that may itself have been the one that was cut off.
/// `has_ended` says whether the cluster is known to have ended by itself.
void requeue_if_head_is_gone(launchers::Subreaper& parent, const Job& job,
                             const launchers::Launch& launch, const discovery::Contact& head,
                             const std::function<bool()>& has_ended);

}  // namespace rlrun::slurm
