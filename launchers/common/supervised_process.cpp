#include "launchers/common/supervised_process.hpp"

namespace rlrun::launchers {
namespace {

using namespace std::chrono_literals;

constexpr head::RestartBudget::Spec kRestarts{10, 2s, 0s};

}  // namespace

SupervisedProcess::SupervisedProcess(Subreaper& parent, const char* name, std::set<int> kept,
                                     Body body)
    : parent_(parent),
      name_(name),
      kept_(std::move(kept)),
      body_(std::move(body)),
      budget_(kRestarts) {
  kept_.insert(lifeline_.read.get());
  start();
}

void SupervisedProcess::start() {
  process_ = &parent_.fork(name_, kept_, [&] { return body_(lifeline_.read.get()); });
}

std::optional<ExitStatus> SupervisedProcess::status() {
  return process_->wait_for(Duration::zero());
}

bool SupervisedProcess::restart() {
  if (!budget_.spend(steady_now(), {})) return false;
  const Child& dead = *process_;
  start();
  parent_.forget(dead);
  return true;
}

void SupervisedProcess::let_go(std::string_view word) {
  if (lifeline_.write) write_all(lifeline_.write.get(), word, "cannot end a service");
  lifeline_.write.reset();
}

void SupervisedProcess::end(Duration limit) {
  let_go();
  if (!std::exchange(awaited_, true)) process_->wait_for(limit);
}

}  // namespace rlrun::launchers
