// How a launcher asks the drivers of its program to stop for a requeue, and what they answer.
//
// The notice is not a signal, because a signal would kill a driver that does not handle it, and
// would not pass through a wrapper script. The drivers' answer matters because a job is only worth
// requeueing if its driver has heard the notice.
#pragma once

#include "base/os/environment.hpp"
#include "base/os/fd.hpp"

namespace rlrun {

/// The exit status of a driver that has stopped early for a requeue: EX_TEMPFAIL.
inline constexpr int kStoppedForRequeue = 75;

/// A set of flags in a memfd that a launcher shares with all the drivers of its program. A flag is
/// never cleared.
class StopNotice {
 public:
  enum class Flag {
    posted,           ///< The launcher asks the drivers to stop.
    listening,        ///< A driver has asked whether it should stop.
    heard,            ///< A driver has learnt that it should.
    stopped,          ///< A driver has ended early because of the notice.
    tracks_progress,  ///< A driver has work left, and will raise `progressed`.
    progressed,       ///< A driver has stored work that the next attempt need not repeat.
  };

  /// Creates a new set of flags, as the launcher does.
  StopNotice() = default;
  /// Returns the notice of this process's launcher. Without a launcher, no flag is ever raised.
  static const StopNotice& inherited();

  /// Sets the variables through which a program and its descendants inherit this notice.
  void show_to(Environment& environment) const;
  void raise(Flag flag) const;
  [[nodiscard]] bool has(Flag flag) const;
  /// Returns a descriptor that is readable once `posted` is raised, or -1 without a launcher.
  [[nodiscard]] int posted_fd() const { return bell_.read.get(); }

 private:
  explicit StopNotice(Fd flags);

  Fd flags_ = make_memory_file("rlrun-stop-notice");  ///< The memfd, with one byte per flag.
  Pipe bell_ = make_pipe();                           ///< Nobody reads the byte that `posted` adds.
};

}  // namespace rlrun
