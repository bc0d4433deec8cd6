// `[search]`: which trials to run, and how.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/toml/settings.hpp"
#include "rl/search/search_state.hpp"

namespace rlrun::rl {

enum class SearchMethod { asha, random, grid };

struct Search {
  SearchMethod method = SearchMethod::asha;
  std::string metric{};
  bool maximize = true;
  std::int64_t divisor = 4;
  std::int64_t rungs = 5;
  std::int64_t concurrency = 0;  ///< 0 is as many as the cluster holds.
  std::int64_t max_restarts = 3;
  std::vector<std::string> command{};  ///< A pipeline of the user's own.
  std::vector<Choice> trials{};
};

/// The same table always gives the same trials, and a larger `trials` only adds some.
Search read_search(Settings& settings, const std::string& usual_metric);

}  // namespace rlrun::rl
