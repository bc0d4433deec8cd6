#include "launchers/local/tethered.hpp"

namespace rlrun::launchers {
namespace {

using namespace std::chrono_literals;

constexpr Duration kEndLimit = 6s;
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

void Tethered::end() {
  if (!lifeline_.write) return;
  lifeline_.write.reset();
  process_->wait_for(kEndLimit);
}

}  // namespace rlrun::launchers
