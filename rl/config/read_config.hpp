#pragma once

#include <rlrun/rl/config.hpp>

#include <map>
#include <string>
#include <vector>

#include "rl/config/raw_config.hpp"

namespace rlrun::rl {

/// A validated `Config` with its defaults filled in, and the same settings as text.
struct ResolvedConfig {
  Config config;
  std::string toml;                           ///< Every key with its final value, as TOML.
  std::map<std::string, std::string> values;  ///< Each setting's final value, by key.
};

/// Validates the settings and fills in their defaults. The Slurm settings are validated too, but
/// are not part of the result. Neither is the `[search]` table (hyperparameter search), whose keys
/// the caller must already have read or removed.
ResolvedConfig read_config(RawConfig& given);

/// Reads the config from a command line, and prints any notes about it for the user.
ResolvedConfig read_config(const std::vector<std::string>& arguments, Kind kind);

}  // namespace rlrun::rl
