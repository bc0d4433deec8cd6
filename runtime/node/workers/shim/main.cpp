// The shim is the parent process of one worker. As a subreaper it adopts all the worker's orphaned
// descendants, however they were started. It kills the whole process tree when the worker exits
// (guarantee P3), or when the daemon dies or the node's heartbeat lease expires (guarantee S2). If
// the lease expires because the whole node was suspended, it only pauses the tree (guarantee S7).
//
// It is a separate executable so that it is small and starts at once, and so that neither the
// user's code nor the daemon can block it.
#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/timerfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <ctime>
#include <filesystem>
#include <tuple>

#include "base/process/descendants.hpp"
#include "base/process/process_status.hpp"
#include "runtime/node/workers/shim/contract.hpp"
#include "runtime/node/workers/shim/freezer.hpp"
#include "runtime/wire/worker_files.hpp"

namespace rlrun::node::shim {
namespace {

constexpr std::int64_t kSecond = 1'000'000'000;
constexpr std::int64_t kShortestSleep = kSecond / 200;
constexpr std::int64_t kSleepWhileFrozen = kSecond / 10;
/// If a sleep ends later than planned by more than this, the process assumes that it was paused
/// without a signal, as happens in a frozen container.
constexpr std::int64_t kLateness = kSecond / 4;

timespec timespec_of(std::int64_t time) { return {time / kSecond, time % kSecond}; }

std::int64_t now() {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * kSecond + time.tv_nsec;
}

void tell(Notice notice) { std::ignore = write(kDaemonFd, &notice, sizeof notice); }

[[noreturn]] void become_worker(pid_t shim, char** command, int errors, pid_t daemon) {
  setsid();
  // Allow the daemon and its subprocesses to ptrace the worker, which `rlrun stack` needs. The Yama
  // security module would otherwise forbid it.
  prctl(PR_SET_PTRACER, daemon);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  sigset_t none;
  sigemptyset(&none);
  pthread_sigmask(SIG_SETMASK, &none, nullptr);
  // Start the worker only if its parent is still the shim, which may have died before
  // PR_SET_PDEATHSIG was set.
  if (getppid() == shim) execvp(command[0], command + 1);
  std::ignore = write(errors, &errno, sizeof errno);
  _exit(1);
}

/// Starts the worker and returns its pid, or -1 with the reason in errno.
pid_t start_worker(char** command) {
  std::array<int, 2> errors{};
  if (pipe2(errors.data(), O_CLOEXEC) != 0) return -1;
  const pid_t shim = getpid();
  const pid_t daemon = getppid();
  const pid_t worker = fork();
  if (worker == 0) become_worker(shim, command, errors[1], daemon);
  if (worker < 0) return worker;
  close(errors[1]);
  if (read(errors[0], &errno, sizeof errno) <= 0) return worker;
  waitpid(worker, nullptr, 0);
  return -1;
}

/// Returns whether the worker has exited, and reaps exited orphans. The worker stays a zombie, so
/// that its pid is not reused before its process group is killed.
bool has_ended(pid_t worker) {
  for (;;) {
    siginfo_t child{};
    waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT);
    if (child.si_pid == 0) return false;
    if (child.si_code == CLD_TRAPPED || child.si_code == CLD_STOPPED) {
      // Consume the stop event. `waitid` reports stopped children, and also the threads that this
      // process has paused with ptrace.
      waitid(P_PID, child.si_pid, &child, WSTOPPED | WNOHANG);
    } else if (child.si_pid == worker) {
      return true;
    } else {
      waitpid(child.si_pid, nullptr, 0);
    }
  }
}

/// The descriptors and timers that can wake the shim.
struct Alarms {
  int signals;
  /// A timerfd with an absolute deadline. A relative sleep that is interrupted by a pause would
  /// still sleep for its remaining time afterwards, and so wake up late.
  int timer;
  /// A timer that sends the shim SIGCONT just after the node's heartbeat lease expires, so that
  /// even a suspended shim wakes up to kill or pause the worker.
  timer_t backstop;
};

/// The shim's main loop, which watches the worker, the daemon's socket and the node's heartbeat
/// lease.
class Watch {
 public:
  Watch(pid_t worker, const Lease& lease, Alarms alarms)
      : worker_(worker), lease_(lease), alarms_(alarms) {}

  /// Watches the worker until it exits or must be killed. Returns false if it must be killed
  /// because the node's heartbeat lease has expired, and true otherwise.
  bool run() {
    for (bool had_signal = false; !has_ended(worker_);) {
      const std::int64_t start = lease_.start;
      const std::int64_t left = lease_.end - now();
      if (left > 0) {
        freezer_.thaw();
        const itimerspec limit{{}, timespec_of(limit_ = lease_.limit)};
        timer_settime(alarms_.backstop, TIMER_ABSTIME, &limit, nullptr);
      } else if (!freezer_.is_frozen() && resumed_ < start && !is_job_stopped()) {
        return false;
      } else if (!freezer_.is_frozen() || had_signal) {
        freezer_.freeze();
      }
      // Sleep for only half of the time until the node's heartbeat lease expires. Even if this
      // process is short of CPU time, it can then notice a renewal and postpone its expiry timer
      // before that timer fires.
      const std::int64_t due =
          now() +
          (left > 0 ? std::max(left / 2, std::min(left, kShortestSleep)) : kSleepWhileFrozen);
      if (!sleep_until(due)) break;
      had_signal = take_signals(due);
    }
    return true;
  }

  void end() { freezer_.kill(); }

 private:
  [[nodiscard]] bool is_job_stopped() const {
    return status_of_process(lease_.guard).value_or(ProcessStatus{}).is_stopped();
  }

  /// Sleeps until `due` or a signal. Returns false if the daemon has shut down its socket.
  [[nodiscard]] bool sleep_until(std::int64_t due) const {
    const itimerspec once{{}, timespec_of(due)};
    timerfd_settime(alarms_.timer, TFD_TIMER_ABSTIME, &once, nullptr);
    std::array<pollfd, 3> watched{
        {{kDaemonFd, POLLIN, 0}, {alarms_.signals, POLLIN, 0}, {alarms_.timer, POLLIN, 0}}};
    poll(watched.data(), watched.size(), -1);
    return watched[0].revents == 0;
  }

  /// Handles pending signals, and records whether the shim has just resumed from a pause. Returns
  /// false if there was no signal.
  bool take_signals(std::int64_t due) {
    bool any = false;
    signalfd_siginfo signal{};
    for (; read(alarms_.signals, &signal, sizeof signal) > 0; any = true) {
      if (signal.ssi_signo == wire::kEndSignal) kill(worker_, wire::kEndSignal);
      if (signal.ssi_signo != SIGCONT) continue;
      if (signal.ssi_code == SI_TIMER) {
        due = limit_;
      } else {
        resumed_ = now();
      }
    }
    if (now() - due > kLateness) resumed_ = now();
    return any;
  }

  pid_t worker_;
  const Lease& lease_;
  Alarms alarms_;
  Freezer freezer_;
  std::int64_t limit_ = 0;
  /// The time at which this process last resumed after being suspended. If the node's heartbeat
  /// lease is already expired at startup, the start counts as a resumption: the node may have just
  /// woken up and not yet renewed its lease.
  std::int64_t resumed_ = now() < lease_.end ? 0 : now();
};

Notice guard(char** command) {
  sigset_t signals;
  sigfillset(&signals);
  pthread_sigmask(SIG_SETMASK, &signals, nullptr);
  sigemptyset(&signals);
  sigaddset(&signals, SIGCHLD);
  sigaddset(&signals, SIGCONT);
  sigaddset(&signals, wire::kEndSignal);
  prctl(PR_SET_NAME, "rlrun-shim");
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  fcntl(kDaemonFd, F_SETFD, FD_CLOEXEC);

  sigevent wake{};
  wake.sigev_notify = SIGEV_SIGNAL;
  wake.sigev_signo = SIGCONT;
  const void* lease = mmap(nullptr, sizeof(Lease), PROT_READ, MAP_SHARED, kLeaseFd, 0);
  close(kLeaseFd);
  Alarms alarms{signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK),
                timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC),
                {}};
  const bool ready = lease != MAP_FAILED && alarms.signals >= 0 && alarms.timer >= 0 &&
                     timer_create(CLOCK_MONOTONIC, &wake, &alarms.backstop) == 0;
  const pid_t worker = ready ? start_worker(command) : -1;
  if (worker < 0) return {Notice::Kind::not_started, errno};
  tell({Notice::Kind::started, worker});

  Watch watch(worker, *static_cast<const Lease*>(lease), alarms);
  const bool in_time = watch.run();
  kill(-worker, SIGKILL);
  kill(worker, SIGKILL);
  watch.end();
  int status = 0;
  waitpid(worker, &status, 0);
  end_descendants({});
  if (!in_time) return {Notice::Kind::fenced, SIGKILL};
  if (WIFEXITED(status)) return {Notice::Kind::exited, WEXITSTATUS(status)};
  return {Notice::Kind::signalled, WTERMSIG(status)};
}

}  // namespace
}  // namespace rlrun::node::shim

int main(int /*argc*/, char** argv) {
  const auto end = rlrun::node::shim::guard(argv + 2);
  std::error_code ignored;
  std::filesystem::remove_all(argv[1], ignored);
  rlrun::node::shim::tell(end);
}
