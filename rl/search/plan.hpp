// `Plan` is a validated hyperparameter search, which gives the settings of each trial.
#pragma once

#include <string>
#include <vector>

#include "rl/config/read_config.hpp"
#include "rl/search/space.hpp"

namespace rlrun::rl {

class Plan {
 public:
  /// Builds the search plan from the config `given`, which must have been parsed from the command
  /// line `arguments`. Reads every config key, and throws if any trial's settings are invalid.
  Plan(RawConfig& given, std::vector<std::string> arguments);

  [[nodiscard]] ResolvedConfig settings_of(const Choice& trial,
                                           const std::filesystem::path& output_dir) const;
  /// Copies the search's `model.date` into a trial's settings, so that the date in the chat
  /// template does not depend on when the trial starts.
  void share_date(Settings& settings) const;
  /// Returns the search's state before any trial has run.
  [[nodiscard]] SearchState blank_search_state() const;

  Kind kind;
  Search search;
  ResolvedConfig base;

 private:
  std::vector<std::string> arguments_;
};

/// Returns a trial's hyperparameters as text, such as "seed=1 trainer.optim.lr=0.001".
std::string describe(const Choice& trial);

}  // namespace rlrun::rl
