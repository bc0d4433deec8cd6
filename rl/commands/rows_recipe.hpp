// `RowsRecipe` writes and checks generate.json, the file that records which settings and inputs
// produced the output of `rlrun generate`.
#pragma once

#include "rl/checkpoint/inputs.hpp"
#include "rl/config/read_config.hpp"

namespace rlrun::rl {

class RowsRecipe {
 public:
  static constexpr const char* kName = "generate.json";

  /// Hashes the model's files, downloading them first if necessary. Both arguments must outlive
  /// this object.
  RowsRecipe(const ResolvedConfig& settings, const PromptSets& prompts);

  /// Returns whether `folder` has any generated completions. Throws if they were generated with
  /// different settings or inputs.
  bool check(const std::filesystem::path& folder) const;  // NOLINT(*-nodiscard)
  void write(const std::filesystem::path& folder) const;

 private:
  const PromptSets& prompts_;
  std::map<std::string, std::string> settings_;
  Inputs inputs_;
};

}  // namespace rlrun::rl
