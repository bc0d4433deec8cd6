// Makes the launcher responsible for reaping and ending all the processes that it starts on its
// node, and their descendants.
#pragma once

#include <csignal>
#include <functional>
#include <list>
#include <optional>
#include <set>
#include <vector>

#include "base/process/child.hpp"
#include "base/process/signals.hpp"

namespace rlrun::launchers {

/// Thrown when a signal asks the launcher to end while it is waiting, for example for nodes to
/// join.
struct Interrupted : std::exception {
  explicit Interrupted(int number) : signal(number) {}
  int signal;
};

/// Makes this process a Linux child subreaper, which adopts orphaned descendants. The destructor
/// ends every descendant (guarantee S5). A process may have only one `Subreaper`, and must stay
/// single-threaded so that it can fork safely.
class Subreaper {
 public:
  Subreaper();
  ~Subreaper();

  Child& spawn(const Command& command) { return children_.emplace_back(Child::spawn(command)); }
  Child& fork(const char* name, const std::set<int>& kept, const std::function<int()>& body) {
    return children_.emplace_back(Child::fork(name, kept, body));
  }
  void forget(const Child& ended) {
    children_.remove_if([&](const Child& child) { return &child == &ended; });
  }

  /// Sleeps until a child ends, one of `fds` is readable, a signal arrives or `limit` has passed.
  /// Returns the signal, unless it is SIGCHLD.
  std::optional<SignalQueue::Signal> wait(Duration limit, const std::vector<int>& fds = {});
  /// Sleeps until a child exits, a signal arrives or `limit` has passed. Throws `Interrupted` if
  /// the signal asks this process to terminate.
  void pause(Duration limit);
  /// Sets a callback that sees every signal that `wait` or `pause` receives, even one that their
  /// caller ignores.
  void tell_of_signals(std::function<void(int)> listener) { listener_ = std::move(listener); }

 private:
  void reap();

  /// The children that this process already had at startup, because a shell started them and then
  /// ran `exec`. An example is a `tee` of this process's output. They must not be killed.
  std::set<pid_t> inherited_ = list_children();
  SignalQueue signals_;
  std::list<Child> children_;
  std::function<void(int)> listener_;
};

/// The signal with which the head forwards `rlrun down` to its launcher.
inline constexpr int kDownSignal = SIGPWR;

bool asks_to_end(int signal);
bool has_ended(Child& child);

}  // namespace rlrun::launchers
