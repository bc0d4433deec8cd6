#include "rl/search/trial_scheduler.hpp"

#include "rl/search/search_state_file.hpp"

namespace rlrun::rl {

Referee::Referee(std::filesystem::path file)
    : file_(std::move(file)), ledger_(read_ledger(file_)) {}

bool Referee::add(const Result& result) {
  const bool goes_on = ledger_.add(result);
  write_ledger(file_, ledger_);
  return goes_on;
}

void Referee::add_crash(long trial) {
  ledger_.add_crash(trial);
  write_ledger(file_, ledger_);
}

}  // namespace rlrun::rl
