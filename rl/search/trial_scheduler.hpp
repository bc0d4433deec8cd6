// The scheduler of a hyperparameter search.
#pragma once

#include <rlrun/rlrun.hpp>

#include <filesystem>

#include "rl/search/search_state.hpp"

namespace rlrun::rl {

/// The actor that holds a hyperparameter search's state and decides which trials continue. It saves
/// the state to a file before it answers, so a restart cannot change a decision that a trial has
/// received.
class TrialScheduler {
 public:
  static constexpr const char* kName = "referee";

  explicit TrialScheduler(std::filesystem::path file);

  [[nodiscard]] SearchState search_state() const { return search_state_; }
  bool add(const Result& result);
  void add_crash(long trial);

 private:
  std::filesystem::path file_;
  SearchState search_state_;
};
RLRUN_ACTOR(TrialScheduler, search_state, add, add_crash);

}  // namespace rlrun::rl
