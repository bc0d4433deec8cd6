// The prompts that the settings name.
#pragma once

#include <rlrun/rl/config.hpp>

#include "rl/data/prompt_table.hpp"

namespace rlrun::rl {

struct PromptSets {
  PromptTable training{};
  std::vector<Prompt> held_out{};
  std::size_t overlap = 0;           ///< How many of those are also trained on.
  std::string fingerprint{};         ///< Of the rows that `training` is taken from.
  std::vector<std::string> notes{};  ///< For the user.
  std::function<std::string()> fingerprint_of_0_1{};  ///< If that release read them otherwise.

  /// Whether a run that stored this fingerprint had the same rows.
  [[nodiscard]] bool are_known_as(const std::string& stored, bool is_of_0_1) const;
};

/// An error names the file and the line of a bad row.
PromptSets load_prompts(const Config& config);

/// Prompts that a program has made.
PromptSets prompts_of(Dataset data, const Config& config);

}  // namespace rlrun::rl
