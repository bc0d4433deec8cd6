// generate.json: all that the rows of a generation depend on.
#pragma once

#include "rl/checkpoint/inputs.hpp"
#include "rl/config/read_config.hpp"

namespace rlrun::rl {

class RowsRecipe {
 public:
  static constexpr const char* kName = "generate.json";

  /// Both must outlive it. It reads the model's files, and downloads them if it must.
  RowsRecipe(const ResolvedConfig& settings, const PromptSets& prompts);

  /// Throws if `folder` has rows from other settings or inputs. False if it has none.
  bool check(const std::filesystem::path& folder) const;  // NOLINT(*-nodiscard)
  void write(const std::filesystem::path& folder) const;

 private:
  const PromptSets& prompts_;
  std::map<std::string, std::string> settings_;
  Inputs inputs_;
};

}  // namespace rlrun::rl
