// The parent of one worker. It adopts all that the worker leaves behind, however that was started,
// and ends the whole tree with the worker (P3), with the daemon, or with the node's lease (S2).
//
// It is a program of its own so that it is small and starts at once, and nothing that the user's
// code or the daemon does can hold it up.
#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <ctime>
#include <filesystem>
#include <tuple>

#include "base/descendants.hpp"
#include "runtime/node/warden/contract.hpp"
#include "runtime/wire/worker_files.hpp"

namespace rlrun::node::warden {
namespace {

constexpr std::int64_t kSecond = 1'000'000'000;
constexpr std::int64_t kShortestSleep = kSecond / 200;

timespec timespec_of(std::int64_t time) { return {time / kSecond, time % kSecond}; }

std::int64_t now() {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * kSecond + time.tv_nsec;
}

void tell(Notice notice) { std::ignore = write(kDaemonFd, &notice, sizeof notice); }

[[noreturn]] void become_worker(pid_t warden, char** command, int errors, pid_t daemon) {
  setsid();
  // Under Yama, the daemon's child that reads stacks could otherwise not trace it.
  prctl(PR_SET_PTRACER, daemon);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  sigset_t none;
  sigemptyset(&none);
  pthread_sigmask(SIG_SETMASK, &none, nullptr);
  // The warden may have died before the signal was asked for.
  if (getppid() == warden) execv(command[0], command + 1);
  std::ignore = write(errors, &errno, sizeof errno);
  _exit(1);
}

/// Negative if it did not start, with the reason in errno.
pid_t start_worker(char** command) {
  std::array<int, 2> errors{};
  if (pipe2(errors.data(), O_CLOEXEC) != 0) return -1;
  const pid_t warden = getpid();
  const pid_t daemon = getppid();
  const pid_t worker = fork();
  if (worker == 0) become_worker(warden, command, errors[1], daemon);
  if (worker < 0) return worker;
  close(errors[1]);
  if (read(errors[0], &errno, sizeof errno) <= 0) return worker;
  waitpid(worker, nullptr, 0);
  return -1;
}

/// Reaps the orphans that have ended, but not the worker, whose number its group still needs.
bool has_ended(pid_t worker) {
  for (;;) {
    siginfo_t child{};
    waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT);
    if (child.si_pid == 0 || child.si_pid == worker) return child.si_pid == worker;
    waitpid(child.si_pid, nullptr, 0);
  }
}

/// Returns false at the lease's end, and true when the worker has ended or is to be killed.
bool watch(pid_t worker, const Lease& lease, int children, timer_t backstop) {
  while (!has_ended(worker)) {
    const std::int64_t left = lease.end - now();
    if (left <= 0) return false;
    const itimerspec limit{{}, timespec_of(lease.limit)};
    timer_settime(backstop, TIMER_ABSTIME, &limit, nullptr);
    // It wakes early, so that even a starved warden moves the backstop in time.
    const timespec sleep = timespec_of(std::max(left / 2, std::min(left, kShortestSleep)));
    std::array<pollfd, 2> watched{{{kDaemonFd, POLLIN, 0}, {children, POLLIN, 0}}};
    ppoll(watched.data(), watched.size(), &sleep, nullptr);
    if (watched[0].revents != 0) break;
    signalfd_siginfo signal{};
    std::ignore = read(children, &signal, sizeof signal);
    if (signal.ssi_signo == wire::kEndSignal) kill(worker, wire::kEndSignal);
  }
  return true;
}

Notice guard(char** command) {
  sigset_t signals;
  sigfillset(&signals);
  pthread_sigmask(SIG_SETMASK, &signals, nullptr);
  sigemptyset(&signals);
  sigaddset(&signals, SIGCHLD);
  sigaddset(&signals, wire::kEndSignal);
  prctl(PR_SET_NAME, "rlrun-warden");
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  fcntl(kDaemonFd, F_SETFD, FD_CLOEXEC);

  // For a warden that is stopped, as all of a suspended job is. The worker dies with it.
  sigevent deadly{};
  deadly.sigev_notify = SIGEV_SIGNAL;
  deadly.sigev_signo = SIGKILL;
  timer_t backstop{};
  const void* lease = mmap(nullptr, sizeof(Lease), PROT_READ, MAP_SHARED, kLeaseFd, 0);
  close(kLeaseFd);
  const int children = signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
  const bool ready = lease != MAP_FAILED && children >= 0 &&
                     timer_create(CLOCK_MONOTONIC, &deadly, &backstop) == 0;
  const pid_t worker = ready ? start_worker(command) : -1;
  if (worker < 0) return {Notice::Kind::not_started, errno};
  tell({Notice::Kind::started, worker});

  const bool in_time = watch(worker, *static_cast<const Lease*>(lease), children, backstop);
  kill(-worker, SIGKILL);
  kill(worker, SIGKILL);
  // A large process may take long to die, and its descendants must not be left behind for that.
  timer_delete(backstop);
  int status = 0;
  waitpid(worker, &status, 0);
  end_descendants({});
  if (!in_time) return {Notice::Kind::fenced, SIGKILL};
  if (WIFEXITED(status)) return {Notice::Kind::exited, WEXITSTATUS(status)};
  return {Notice::Kind::signalled, WTERMSIG(status)};
}

}  // namespace
}  // namespace rlrun::node::warden

int main(int /*argc*/, char** argv) {
  const auto end = rlrun::node::warden::guard(argv + 2);
  std::error_code ignored;
  std::filesystem::remove_all(argv[1], ignored);
  rlrun::node::warden::tell(end);
}
