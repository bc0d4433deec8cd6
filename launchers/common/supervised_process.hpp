// A forked helper process of the launcher, which its owner restarts when it dies.
#pragma once

#include "launchers/common/subreaper.hpp"
#include "runtime/head/tables/restart_budget.hpp"

namespace rlrun::launchers {

/// A child process with a restart budget. It shuts down cleanly when `end` is called or the
/// launcher dies, either of which closes its lifeline pipe.
class SupervisedProcess {
 public:
  /// The child's main function, which returns the exit status. `lifeline` becomes readable when the
  /// child must end.
  using Body = std::function<int(int lifeline)>;

  /// Forks the child. Of the launcher's descriptors, it inherits only those in `kept`.
  SupervisedProcess(Subreaper& parent, const char* name, std::set<int> kept, Body body);
  SupervisedProcess(const SupervisedProcess&) = delete;
  ~SupervisedProcess() { end(); }

  /// Returns the exit status, or nothing while the child runs.
  std::optional<ExitStatus> status();
  /// Starts a new child after a death. Returns false if the restart budget is spent.
  bool restart();
  /// Asks the child to end, without waiting. `word` is a last message, which the child can read
  /// from the pipe that tells it to end.
  void let_go(std::string_view word = {});
  void end(Duration limit = std::chrono::seconds(6));

 private:
  void start();

  Subreaper& parent_;
  const char* name_;
  std::set<int> kept_;
  Body body_;
  Pipe lifeline_ = make_pipe();
  head::RestartBudget budget_;
  Child* process_ = nullptr;
  bool awaited_ = false;
};

}  // namespace rlrun::launchers
