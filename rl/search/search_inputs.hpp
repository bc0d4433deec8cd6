// `SearchInputs` is a search's inputs.json, with the checksums of its models and prompts. Each
// trial loads the models and prompts itself, and trials with different inputs could not be compared
// (guarantee R8).
#pragma once

#include "rl/checkpoint/inputs.hpp"
#include "rl/search/search_state.hpp"

namespace rlrun::rl {

class SearchInputs {
 public:
  explicit SearchInputs(std::filesystem::path file);

  /// Records the checksums of the model and data that `trial` uses. If they differ from those
  /// recorded earlier, the record is overwritten, or, if `is_binding` is set, this throws instead.
  /// Inputs that cannot be read are skipped, since the trial itself will report the error.
  void check(const std::string& model, const DataSettings& data, const Choice& trial,
             bool is_binding);

 private:
  std::filesystem::path file_;
  Inputs known_;
};

}  // namespace rlrun::rl
