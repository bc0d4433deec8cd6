// A search's inputs.json. Each trial reads the model and the prompts for itself, and trials that
// had different ones could not be ranked together (R8).
#pragma once

#include "rl/checkpoint/inputs.hpp"
#include "rl/search/search_state.hpp"

namespace rlrun::rl {

class SearchInputs {
 public:
  explicit SearchInputs(std::filesystem::path file);

  /// Records the inputs of a trial with that config. If the record `is_binding`, it throws when
  /// they have changed. Those that cannot be read are for the trial to report.
  void check(const Config& config, const Choice& trial, bool is_binding);

 private:
  std::filesystem::path file_;
  Inputs known_;
};

}  // namespace rlrun::rl
