#pragma once

#include <csignal>
#include <initializer_list>
#include <optional>
#include <thread>

#include "base/clock.hpp"
#include "base/os/fd.hpp"

namespace rlrun {

/// A queue of signals, read from a signalfd. It blocks them in the calling thread permanently. A
/// signal that is being ignored, as SIGHUP is under `nohup`, stays ignored.
class SignalQueue {
 public:
  struct Signal {
    int number;
    /// Whether the terminal sent the signal to the whole foreground process group, as on Ctrl-C.
    bool from_terminal;
  };

  SignalQueue(std::initializer_list<int> numbers);
  [[nodiscard]] int fd() const { return fd_.get(); }
  /// Returns the next pending signal, if any, without blocking.
  std::optional<Signal> take();

 private:
  Fd fd_;
};

/// Makes this process survive SIGTERM and SIGUSR1, which Slurm sends to every process of a step. It
/// installs a handler, because child processes would inherit SIG_IGN.
void outlive_job_signals();
/// Returns SIGTERM or SIGUSR1 if that signal has arrived, or else 0. The first call installs the
/// handler that records them.
int job_signal();
/// Returns a descriptor that becomes readable once SIGTERM or SIGUSR1 has arrived. Like
/// `job_signal`, it installs the handler for those signals.
int job_signal_fd();
/// Makes `job_signal` report that this signal has arrived, without sending it.
void record_job_signal(int number);

/// Starts a named thread without blocking signals. It is for users' code, whose child processes
/// would inherit blocked signals.
std::jthread start_thread(const char* name, Action body);
/// Starts a named thread with all signals blocked, so that signals go to the application's threads.
std::jthread start_quiet_thread(const char* name, Action body);

}  // namespace rlrun
