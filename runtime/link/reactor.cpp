#include "runtime/link/reactor.hpp"

#include <fcntl.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>

#include <algorithm>
#include <array>
#include <span>

namespace rlrun::link {
namespace {

constexpr std::uint64_t kBell = 0;

void subscribe(const Fd& epoll, int fd, std::uint32_t events, std::uint64_t key) {
  epoll_event event{.events = events, .data = {.u64 = key}};
  check(epoll_ctl(epoll.get(), EPOLL_CTL_ADD, fd, &event), "cannot watch a descriptor");
}

int milliseconds_until(TimePoint deadline) {
  if (deadline == kNever) return -1;
  const Duration left = std::clamp<Duration>(deadline - steady_now(), {}, std::chrono::hours(1));
  return static_cast<int>(std::chrono::ceil<std::chrono::milliseconds>(left).count());
}

}  // namespace

Reactor::Reactor()
    : epoll_(check(epoll_create1(EPOLL_CLOEXEC), "cannot make an epoll descriptor")),
      bell_(check(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), "cannot make an event descriptor")) {
  subscribe(epoll_, bell_.get(), EPOLLIN, kBell);
}

void Reactor::add(int fd, std::uint64_t key, bool writes_too) {
  subscribe(epoll_, fd, EPOLLIN | EPOLLET | (writes_too ? std::uint32_t{EPOLLOUT} : 0), key);
}

void Reactor::remove(int fd) { epoll_ctl(epoll_.get(), EPOLL_CTL_DEL, fd, nullptr); }

void Reactor::when_readable(int fd, Action action) {
  Fd copy(check(fcntl(fd, F_DUPFD_CLOEXEC, 0), "cannot watch a descriptor"));
  subscribe(epoll_, copy.get(), EPOLLIN, last_watch_ += 2);
  watches_.emplace(last_watch_, std::pair(std::move(copy), std::move(action)));
}

void Reactor::after(Duration delay, Action action) {
  const auto timer = timers_.emplace(deadline_after(delay), std::move(action));
  if (timer == timers_.begin()) interrupt();
}

void Reactor::abandon() {
  epoll_.reset();
  bell_.reset();
}

void Reactor::post(Action action) {
  if (!bell_) return;
  const std::lock_guard guard(posted_mutex_);
  posted_.push_back(std::move(action));
  if (posted_.size() == 1) ring();
}

void Reactor::interrupt() {
  if (std::exchange(sleeping_, false)) ring();
}

void Reactor::ring() { eventfd_write(bell_.get(), 1); }

bool Reactor::wait(Lock& lock, TimePoint deadline, std::vector<std::uint64_t>& keys) {
  const int timeout =
      milliseconds_until(timers_.empty() ? deadline : std::min(deadline, timers_.begin()->first));
  std::array<epoll_event, 64> events;
  sleeping_ = timeout != 0;
  if (timeout != 0) lock.unlock();
  const int count = epoll_wait(epoll_.get(), events.data(), events.size(), timeout);
  if (timeout != 0) lock.lock();
  sleeping_ = false;

  std::vector<Action> due;
  for (const epoll_event& event : std::span(events).first(std::max(count, 0))) {
    const std::uint64_t key = event.data.u64;
    if (key % 2 == 1) {
      keys.push_back(key);
    } else if (auto watch = watches_.extract(key)) {
      remove(watch.mapped().first.get());
      due.push_back(std::move(watch.mapped().second));
    } else {
      eventfd_t rings = 0;
      eventfd_read(bell_.get(), &rings);
      const std::lock_guard guard(posted_mutex_);
      std::ranges::move(posted_, std::back_inserter(due));
      posted_.clear();
    }
  }
  for (const Action& action : due) action();
  return run_timers() || !due.empty();
}

bool Reactor::run_timers() {
  const TimePoint now = steady_now();
  bool ran = false;
  for (; !timers_.empty() && timers_.begin()->first <= now; ran = true) {
    timers_.extract(timers_.begin()).mapped()();
  }
  return ran;
}

}  // namespace rlrun::link
