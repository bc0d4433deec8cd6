#include "launchers/common/supervised_process.hpp"

namespace rlrun::launchers {
namespace {

using namespace std::chrono_literals;

constexpr head::RestartBudget::Spec kRestarts{10, 2s, 0s};

}  // namespace

Tethered::Tethered(Parent& parent, const char* name, std::set<int> kept, Body body)
    : parent_(parent),
      name_(name),
      kept_(std::move(kept)),
      body_(std::move(body)),
      budget_(kRestarts) {
  kept_.insert(lifeline_.read.get());
  start();
}

void Tethered::start() {
  process_ = &parent_.fork(name_, kept_, [&] { return body_(lifeline_.read.get()); });
}

std::optional<ExitStatus> Tethered::status() { return process_->wait_for(Duration::zero()); }

bool Tethered::restart() {
  if (!budget_.spend(steady_now(), {})) return false;
  const Child& dead = *process_;
  start();
  parent_.forget(dead);
  return true;
}

void Tethered::let_go(std::string_view word) {
  if (lifeline_.write) write_all(lifeline_.write.get(), word, "cannot end a service");
  lifeline_.write.reset();
}

void Tethered::end(Duration limit) {
  let_go();
  if (!std::exchange(awaited_, true)) process_->wait_for(limit);
}

}  // namespace rlrun::launchers
