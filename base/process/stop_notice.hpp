// The stop notice is a set of shared flags. A launcher uses it to ask the drivers that it started
// to stop, so that the job can be requeued, and the drivers use it to answer.
//
// The notice is not a signal, because a signal would kill a driver that does not handle it, and
// would not pass through a wrapper script. The drivers answer because a job is only worth
// requeueing if its driver has seen the notice.
#pragma once

#include "base/os/environment.hpp"
#include "base/os/fd.hpp"

namespace rlrun {

/// The exit status of a driver that has stopped early for a requeue: EX_TEMPFAIL.
inline constexpr int kStoppedForRequeue = 75;

/// A set of flags in a memfd that a launcher shares with every driver that the user's command
/// starts. A flag is never cleared.
class StopNotice {
 public:
  enum class Flag {
    posted,     ///< The launcher asks the drivers to stop.
    listening,  ///< A driver has polled for a stop request at least once.
    heard,      ///< A driver has seen the request to stop.
    stopped,    ///< A driver has ended early because it was asked to stop.
    /// A driver has work left and tracks its progress: it will set the `progressed` flag once it
    /// has saved some of that work.
    tracks_progress,
    progressed,  ///< A driver has saved work that a requeued job need not repeat.
  };

  /// Creates a new set of shared flags, all unset. The launcher uses this constructor.
  StopNotice() = default;
  /// Returns the flags that this process shares with its launcher. Without a launcher, no flag is
  /// ever set.
  static const StopNotice& inherited();

  /// Sets the environment variables through which a child process and its descendants find the
  /// shared stop flags.
  void show_to(Environment& environment) const;
  void raise(Flag flag) const;
  [[nodiscard]] bool has(Flag flag) const;
  /// Returns a descriptor that becomes readable once the launcher asks the drivers to stop, or -1
  /// without a launcher.
  [[nodiscard]] int posted_fd() const { return bell_.read.get(); }

 private:
  explicit StopNotice(Fd flags);

  Fd flags_ = make_memory_file("rlrun-stop-notice");  ///< The memfd, with one byte per flag.
  /// A pipe that gets one byte when the launcher asks the drivers to stop. Nobody reads the byte,
  /// so the pipe stays readable.
  Pipe bell_ = make_pipe();
};

}  // namespace rlrun
