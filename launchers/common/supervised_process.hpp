// A forked service, which is started again when it dies.
#pragma once

#include "launchers/common/subreaper.hpp"
#include "runtime/head/tables/restart_budget.hpp"

namespace rlrun::launchers {

/// It ends in order when `end` is called, or when the launcher dies.
class SupervisedProcess {
 public:
  /// It gets a descriptor that becomes readable when it is to end, and returns its status.
  using Body = std::function<int(int lifeline)>;

  /// Of the launcher's descriptors it has only the `kept`.
  SupervisedProcess(Subreaper& parent, const char* name, std::set<int> kept, Body body);
  SupervisedProcess(const SupervisedProcess&) = delete;
  ~SupervisedProcess() { end(); }

  /// Nothing while it runs.
  std::optional<ExitStatus> status();
  /// After a death. False if it has died too often for another start to be of use.
  bool restart();
  /// Asks it to end, and does not wait. `word` is left on the lifeline for it to read.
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
