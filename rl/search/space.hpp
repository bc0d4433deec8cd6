// The settings under `[search]`, and the trials that its ranges give.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/toml/settings.hpp"
#include "rl/search/search_state.hpp"

namespace rlrun::rl {

enum class SearchMethod { asha, random, grid };

/// The settings of a hyperparameter search, with the hyperparameters of each trial.
struct Search {
  SearchMethod method = SearchMethod::asha;
  std::string metric{};
  bool maximize = true;
  /// The reduction factor of successive halving (ASHA): about one trial in this many continues at
  /// each rung.
  std::int64_t divisor = 4;
  std::int64_t rungs = 5;
  /// The maximum number of concurrent trials; 0 means as many as fit on the cluster.
  std::int64_t concurrency = 0;
  std::int64_t max_restarts = 3;
  /// The command line of the user's own training program, if the trials run one.
  std::vector<std::string> command{};
  std::vector<Choice> trials{};
};

/// Reads the `[search]` table of the config and generates its trials. The result is deterministic:
/// raising the number of trials adds new ones without changing the earlier ones.
Search read_search(Settings& settings, const std::string& usual_metric);

}  // namespace rlrun::rl
