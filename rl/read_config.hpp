#pragma once

#include <rlrun/rl/config.hpp>

#include <map>
#include <string>
#include <vector>

namespace rlrun::rl {

struct ResolvedConfig {
  Config config;
  std::string toml;                           ///< Every key, with the value that it ended up with.
  std::map<std::string, std::string> values;  ///< The same, by key.
};

/// `arguments` are `CONFIG.toml... [--set KEY=VALUE]...`.
ResolvedConfig read_config(const std::vector<std::string>& arguments);

}  // namespace rlrun::rl
