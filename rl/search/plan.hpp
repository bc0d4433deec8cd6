// A search, with the settings of each of its trials.
#pragma once

#include <string>
#include <vector>

#include "rl/config/read_config.hpp"
#include "rl/search/space.hpp"

namespace rlrun::rl {

class Plan {
 public:
  /// `given` is from `arguments`, and is read whole. Throws unless every trial's settings are
  /// right.
  Plan(RawConfig& given, std::vector<std::string> arguments);

  [[nodiscard]] ResolvedConfig settings_of(const Choice& trial,
                                           const std::filesystem::path& output_dir) const;
  /// Gives a trial's settings the search's `model.date`, whenever that trial starts.
  void share_date(Settings& settings) const;
  /// Before any trial has run.
  [[nodiscard]] SearchState blank_search_state() const;

  Kind kind;
  Search search;
  ResolvedConfig base;

 private:
  std::vector<std::string> arguments_;
};

/// Such as "seed=1 trainer.optim.lr=0.001".
std::string describe(const Choice& trial);

}  // namespace rlrun::rl
