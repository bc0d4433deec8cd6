#pragma once

#include <rlrun/rl/config.hpp>

#include <string>
#include <vector>

namespace rlrun::rl {

struct ResolvedConfig {
  Config config;
  std::string toml;  ///< Every key, with the value that it ended up with.
};

/// `arguments` are `CONFIG.toml... [--set KEY=VALUE]...`.
ResolvedConfig read_config(const std::vector<std::string>& arguments);

}  // namespace rlrun::rl
