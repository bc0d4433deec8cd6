// `RowsRecipe` is generate.json: the settings and inputs that the output of `rlrun generate`
// depends on.
#pragma once

#include "rl/checkpoint/inputs.hpp"
#include "rl/config/read_config.hpp"

namespace rlrun::rl {

class RowsRecipe {
 public:
  static constexpr const char* kName = "generate.json";

  /// Hashes the model's files, and downloads them if necessary. Both arguments must outlive this
  /// object.
  RowsRecipe(const ResolvedConfig& settings, const PromptSets& prompts);

  /// Returns whether `folder` has any generated rows. Throws if they were generated with other
  /// settings or inputs.
  bool check(const std::filesystem::path& folder) const;  // NOLINT(*-nodiscard)
  void write(const std::filesystem::path& folder) const;

 private:
  const PromptSets& prompts_;
  std::map<std::string, std::string> settings_;
  Inputs inputs_;
};

}  // namespace rlrun::rl
