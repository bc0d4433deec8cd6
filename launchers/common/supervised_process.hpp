// A helper process that the launcher forks, and can restart if it dies.
#pragma once

#include "launchers/common/subreaper.hpp"
#include "runtime/head/tables/restart_budget.hpp"

namespace rlrun::launchers {

/// A child process that can be restarted a limited number of times. The child watches a pipe from
/// the launcher, and shuts down cleanly when the pipe closes: on `end`, or if the launcher dies.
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
  /// Starts a new child in place of one that died. Returns false if no restarts are left.
  bool restart();
  /// Asks the child to exit by closing the pipe that it watches, and does not wait. `word` is an
  /// optional last message, which is written to that pipe first.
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
