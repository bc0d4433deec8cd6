#include "launchers/common/subreaper.hpp"

#include <poll.h>
#include <sys/wait.h>

#include <algorithm>

namespace rlrun::launchers {
namespace {

SignalQueue take_over_signals() {
  return {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, kDownSignal};
}

}  // namespace

bool asks_to_end(int signal) { return signal != SIGUSR1 && signal != SIGUSR2; }

bool has_ended(Child& child) { return child.wait_for(Duration::zero()).has_value(); }

Subreaper::Subreaper() : signals_(take_over_signals()) {
  adopt_orphans();
  discount_pauses();
}

Subreaper::~Subreaper() {
  children_.clear();
  end_descendants(inherited_);
}

std::optional<SignalQueue::Signal> Subreaper::wait(Duration limit, const std::vector<int>& fds) {
  std::vector<pollfd> watched{{signals_.fd(), POLLIN, 0}};
  for (const int fd : fds) watched.push_back({fd, POLLIN, 0});
  const Duration bounded = std::clamp<Duration>(limit, Duration::zero(), std::chrono::hours(1));
  poll(watched.data(), watched.size(),
       static_cast<int>(std::chrono::ceil<std::chrono::milliseconds>(bounded).count()));
  const auto signal = signals_.take();
  if (signal && signal->number == SIGCHLD) {
    reap();
    return std::nullopt;
  }
  if (signal && listener_) listener_(signal->number);
  return signal;
}

void Subreaper::pause(Duration limit) {
  const auto signal = wait(limit);
  if (signal && asks_to_end(signal->number)) throw Interrupted(signal->number);
}

void Subreaper::reap() {
  for (;;) {
    siginfo_t ended{};
    if (waitid(P_ALL, 0, &ended, WEXITED | WNOHANG | WNOWAIT) != 0 || ended.si_pid == 0) return;
    for (Child& child : children_) has_ended(child);
    waitpid(ended.si_pid, nullptr, WNOHANG);
    inherited_.erase(ended.si_pid);
  }
}

}  // namespace rlrun::launchers
