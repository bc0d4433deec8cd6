#pragma once

#include <csignal>
#include <initializer_list>
#include <optional>
#include <thread>

#include "base/clock.hpp"
#include "base/os/fd.hpp"

namespace rlrun {

/// Blocks signals in this thread, for good, and hands them out as data instead. One that is being
/// ignored, as SIGHUP is under `nohup`, stays so.
class SignalQueue {
 public:
  struct Signal {
    int number;
    bool from_terminal;  ///< The whole foreground process group got it.
  };

  SignalQueue(std::initializer_list<int> numbers);
  [[nodiscard]] int fd() const { return fd_.get(); }
  std::optional<Signal> take();

 private:
  Fd fd_;
};

/// Catches SIGTERM and SIGUSR1, which Slurm sends to every process of a step, and does nothing.
/// Ignoring them instead would pass on to the programs that this process starts.
void outlive_job_signals();
/// The one that has come, or 0. The first call begins to catch them.
int job_signal();

/// For users' code, whose child processes would inherit blocked signals.
std::jthread start_thread(const char* name, Action body);
/// A thread that takes no signals, so that the program's own threads get them all.
std::jthread start_quiet_thread(const char* name, Action body);

}  // namespace rlrun
