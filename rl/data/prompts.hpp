// Loads a run's training and evaluation prompts from the dataset named in its settings.
#pragma once

#include <rlrun/rl/config.hpp>

#include <span>

#include "rl/data/prompt_table.hpp"

namespace rlrun::rl {

/// The settings that determine which prompts a run uses.
struct DataSettings {
  TaskConfig task{};
  std::string env{};
  bool is_supervised = false;
  std::int64_t seed = 0;
  std::vector<SourceConfig> more_sources{};

  static DataSettings of(const Config& config) {
    return {config.task, config.sampling.env, config.trainer.loss == Loss::supervised, config.seed,
            config.more_sources};
  }
};

/// A run's training and evaluation prompts.
struct PromptSets {
  PromptTable training{};
  std::vector<Prompt> held_out{};
  /// The number of evaluation prompts that also occur in the training set.
  std::size_t overlap = 0;
  /// The checksum of the dataset records that the training prompts are taken from.
  std::string fingerprint{};
  std::vector<std::string> notes{};  ///< Warnings to show to the user.
  /// Computes the prompts' checksum as rlrun 0.1 did, for comparison with a checkpoint that it
  /// wrote. This is needed because rlrun 0.1 parsed some datasets differently.
  std::function<std::string()> fingerprint_of_0_1{};
  /// The prompts of each of `Config::more_sources`. An environment's entry has its held-out prompts
  /// too, and an evaluation set's has only those.
  std::vector<PromptSets> others{};
  std::string name{};

  [[nodiscard]] const PromptSets& of(std::size_t source) const {
    return source == 0 ? *this : others.at(source - 1);
  }
  /// Returns the prompts that are evaluated for that source, which are none for an environment.
  [[nodiscard]] std::span<const Prompt> evaluated(const Config& config, std::size_t source) const;

  /// Returns whether `stored`, the prompts' checksum in a checkpoint, matches these prompts.
  /// `is_of_0_1` means that release 0.1 wrote the checkpoint.
  [[nodiscard]] bool are_known_as(const std::string& stored, bool is_of_0_1) const;
};

/// Loads the settings' dataset. Throws for a bad row, naming its file and line.
PromptSets load_prompts(const DataSettings& settings);

/// Does the same, but the first environment's prompts are those that the user's program has made.
PromptSets prompts_of(Dataset data, const DataSettings& settings);

}  // namespace rlrun::rl
