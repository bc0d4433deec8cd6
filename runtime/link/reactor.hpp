// Sleeping until a descriptor, a timer or another thread has something.
#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <mutex>
#include <vector>

#include "base/clock.hpp"
#include "base/os/fd.hpp"

namespace rlrun::link {

using Lock = std::unique_lock<std::mutex>;

/// Any thread may `wait`, one at a time. All functions but `post` need the owner's lock.
class Reactor {
 public:
  Reactor();

  /// `wait` reports edges on `fd` under `key`, which must be odd.
  void add(int fd, std::uint64_t key, bool writes_too);
  void remove(int fd);

  /// Runs `action` once, when `fd` is readable. The caller may close `fd` meanwhile.
  void when_readable(int fd, Action action);
  void after(Duration delay, Action action);
  void post(Action action);

  /// Sleeps without the lock until `deadline` at most, runs the actions that are due, and adds the
  /// keys that had an edge to `keys`. True if an action ran.
  bool wait(Lock& lock, TimePoint deadline, std::vector<std::uint64_t>& keys);
  [[nodiscard]] bool sleeping() const { return sleeping_; }
  /// Ends the sleep in progress, if there is one.
  void interrupt();
  /// In a forked child. From then on `post` does nothing, and nothing else may be called.
  void abandon();

 private:
  void ring();
  bool run_timers();

  Fd epoll_;
  Fd bell_;
  bool sleeping_ = false;
  std::multimap<TimePoint, Action> timers_;
  std::map<std::uint64_t, std::pair<Fd, Action>> watches_;
  std::uint64_t last_watch_ = 0;
  std::mutex posted_mutex_;
  std::vector<Action> posted_;
};

}  // namespace rlrun::link
