#include "base/process/signals.hpp"

#include <rlrun/errors.hpp>

#include <pthread.h>
#include <sys/eventfd.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <mutex>
#include <system_error>

namespace rlrun {

SignalQueue::SignalQueue(std::initializer_list<int> numbers) {
  sigset_t set;
  sigemptyset(&set);
  for (const int number : numbers) {
    struct sigaction action{};
    sigaction(number, nullptr, &action);
    if (action.sa_handler != SIG_IGN) sigaddset(&set, number);
  }
  pthread_sigmask(SIG_BLOCK, &set, nullptr);
  fd_ = Fd(check(signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK), "cannot watch signals"));
}

std::optional<SignalQueue::Signal> SignalQueue::take() {
  signalfd_siginfo info{};
  if (read(fd_.get(), &info, sizeof info) != sizeof info) return std::nullopt;
  return Signal{static_cast<int>(info.ssi_signo), info.ssi_code == SI_KERNEL};
}

namespace {
std::atomic<int> last_job_signal = 0;
std::atomic<pid_t> outliving_process = 0;
std::atomic<int> job_signal_bell = -1;
}  // namespace

void record_job_signal(int number) {
  // Never overwrite a recorded SIGTERM with a later SIGUSR1: SIGTERM means that the Slurm job is
  // ending, whatever signal follows.
  if (last_job_signal != SIGTERM) last_job_signal = number;
  if (job_signal_bell >= 0) eventfd_write(job_signal_bell, 1);
}

void outlive_job_signals() {
  outliving_process = getpid();
  struct sigaction action{};
  action.sa_handler = [](int number) {
    // A child forked by the user's code inherits this handler, but expects the default action.
    if (getpid() != outliving_process) {
      std::signal(number, SIG_DFL);
      std::raise(number);
    }
    record_job_signal(number);
  };
  action.sa_flags = SA_RESTART;
  sigaction(SIGTERM, &action, nullptr);
  sigaction(SIGUSR1, &action, nullptr);
}

int job_signal() {
  static std::once_flag caught;
  std::call_once(caught, outlive_job_signals);
  return last_job_signal;
}

int job_signal_fd() {
  static const int bell = job_signal_bell =
      check(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), "cannot make an event descriptor");
  if (job_signal() != 0) eventfd_write(bell, 1);
  return bell;
}

std::jthread start_quiet_thread(const char* name, Action body) {
  // A new thread inherits the signal mask of the thread that creates it.
  struct AllBlocked {
    sigset_t before{};
    AllBlocked() {
      sigset_t all;
      sigfillset(&all);
      pthread_sigmask(SIG_SETMASK, &all, &before);
    }
    ~AllBlocked() { pthread_sigmask(SIG_SETMASK, &before, nullptr); }
  };
  const AllBlocked blocked;
  return start_thread(name, std::move(body));
}

std::jthread start_thread(const char* name, Action body) {
  try {
    return std::jthread([name, body = std::move(body)] {
      pthread_setname_np(pthread_self(), name);
      body();
    });
  } catch (const std::system_error& error) {
    throw Error(describe_failed_start("cannot start a thread", error.code().value()));
  }
}

}  // namespace rlrun
