#include "rl/search/trial_scheduler.hpp"

#include "rl/search/search_state_file.hpp"

namespace rlrun::rl {

TrialScheduler::TrialScheduler(std::filesystem::path file)
    : file_(std::move(file)), search_state_(read_search_state(file_)) {}

bool TrialScheduler::add(const Result& result) {
  const bool goes_on = search_state_.add(result);
  write_search_state(file_, search_state_);
  return goes_on;
}

void TrialScheduler::add_crash(long trial) {
  search_state_.add_crash(trial);
  write_search_state(file_, search_state_);
}

}  // namespace rlrun::rl
