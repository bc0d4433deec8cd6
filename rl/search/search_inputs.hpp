// `SearchInputs` keeps inputs.json, the checksums of a hyperparameter search's models and prompts.
// Each trial loads these itself, so the checksums are needed to detect a change between trials,
// which would make their results incomparable (guarantee R8).
#pragma once

#include "rl/checkpoint/inputs.hpp"
#include "rl/search/search_state.hpp"

namespace rlrun::rl {

class SearchInputs {
 public:
  explicit SearchInputs(std::filesystem::path file);

  /// Records the checksums of the inputs that `trial` uses. If `is_binding` is true, it
  /// throws when they differ from the recorded checksums; otherwise it discards the old checksums.
  /// Unreadable inputs are skipped, since the trial itself will report the error.
  void check(const Config& config, const Choice& trial, bool is_binding);

 private:
  std::filesystem::path file_;
  Inputs known_;
};

}  // namespace rlrun::rl
