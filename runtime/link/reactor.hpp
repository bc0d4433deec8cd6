// The epoll reactor that waits for I/O on a process's connections to other processes.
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

/// An epoll reactor: it sleeps until a descriptor is ready, a timer is due or another thread posts
/// an action. Any thread may `wait`, one at a time. All functions but `post` need the event loop's
/// lock.
class Reactor {
 public:
  Reactor();

  /// Watches `fd` with edge-triggered epoll. `key` is an id that `wait` returns when `fd` has an
  /// event. It must be odd, since even ids are reserved for the reactor's own use.
  void add(int fd, std::uint64_t key, bool writes_too);
  void remove(int fd);

  /// Runs `action` once, when `fd` is readable. The caller may close `fd` meanwhile.
  void when_readable(int fd, Action action);
  void after(Duration delay, Action action);
  void post(Action action);

  /// Releases the lock and sleeps until an event occurs or `deadline` passes. Then runs the actions
  /// that are due. For each descriptor that had an event, it appends to `keys` the id that was
  /// given to `add`. Returns true if an action ran.
  bool wait(Lock& lock, TimePoint deadline, std::vector<std::uint64_t>& keys);
  [[nodiscard]] bool sleeping() const { return sleeping_; }
  /// Wakes the thread that is sleeping in `wait`, if there is one.
  void interrupt();
  /// Closes the reactor's descriptors in a forked child. From then on `post` does nothing, and
  /// nothing else may be called.
  void abandon();

 private:
  void ring();
  bool run_timers();

  Fd epoll_;
  Fd bell_;  ///< The eventfd that wakes `wait`.
  bool sleeping_ = false;
  std::multimap<TimePoint, Action> timers_;
  std::map<std::uint64_t, std::pair<Fd, Action>> watches_;
  std::uint64_t last_watch_ = 0;
  std::mutex posted_mutex_;
  std::vector<Action> posted_;
};

}  // namespace rlrun::link
