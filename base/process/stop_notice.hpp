// How a launcher asks the drivers of its program to stop for a requeue, and what they answer.
//
// A signal would end a driver that does not listen, and would not pass through a script. And only a
// job whose driver has heard the notice is worth another attempt.
#pragma once

#include "base/os/environment.hpp"
#include "base/os/fd.hpp"

namespace rlrun {

/// The exit status of a driver that has stopped early for a requeue: EX_TEMPFAIL.
inline constexpr int kStoppedForRequeue = 75;

/// A set of flags that a launcher shares with all the drivers of its program. None is ever lowered.
class StopNotice {
 public:
  enum class Flag {
    posted,           ///< The launcher asks the drivers to stop.
    listening,        ///< A driver has asked whether it should stop.
    heard,            ///< A driver has learnt that it should.
    stopped,          ///< A driver has ended early because of it.
    tracks_progress,  ///< A driver has work left, and will raise the next flag.
    progressed,       ///< A driver has stored work that the next attempt need not repeat.
  };

  /// The launcher's.
  StopNotice() = default;
  /// That of this process's launcher. If it has none, no flag is ever raised.
  static const StopNotice& inherited();

  /// Lets a program with these variables, and all that it starts, see it.
  void show_to(Environment& environment) const;
  void raise(Flag flag) const;
  [[nodiscard]] bool has(Flag flag) const;

 private:
  explicit StopNotice(Fd flags) : flags_(std::move(flags)) {}

  Fd flags_ = make_memory_file("rlrun-stop-notice");  ///< One byte for each.
};

}  // namespace rlrun
