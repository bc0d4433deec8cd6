// Loads the prompts that the settings name.
#pragma once

#include <rlrun/rl/config.hpp>

#include "rl/data/prompt_table.hpp"

namespace rlrun::rl {

/// The settings that decide a run's prompts.
struct DataSettings {
  TaskConfig task{};
  std::string env{};
  bool is_supervised = false;
  std::int64_t seed = 0;

  static DataSettings of(const Config& config) {
    return {config.task, config.sampling.env, config.trainer.loss == Loss::supervised, config.seed};
  }
};

/// A run's training and evaluation prompts.
struct PromptSets {
  PromptTable training{};
  std::vector<Prompt> held_out{};
  std::size_t overlap = 0;  ///< The number of held-out prompts that are also trained on.
  /// The checksum of the dataset records that the training prompts are taken from.
  std::string fingerprint{};
  std::vector<std::string> notes{};  ///< Warnings to show to the user.
  /// Computes the prompts' checksum as release 0.1 did, to compare with a checkpoint from that
  /// release. That release's dataset reader may parse the same dataset differently from this one's.
  std::function<std::string()> fingerprint_of_0_1{};

  /// Returns whether `stored`, the prompts' checksum in a checkpoint, matches these prompts.
  /// `is_of_0_1` means that release 0.1 wrote the checkpoint.
  [[nodiscard]] bool are_known_as(const std::string& stored, bool is_of_0_1) const;
};

/// Loads the settings' dataset. Throws for a bad row, naming its file and line.
PromptSets load_prompts(const DataSettings& settings);

/// Builds the training and evaluation prompts from a dataset that the user's program has made.
PromptSets prompts_of(Dataset data, const DataSettings& settings);

}  // namespace rlrun::rl
