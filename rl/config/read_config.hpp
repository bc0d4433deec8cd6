#pragma once

#include <rlrun/rl/config.hpp>

#include <map>
#include <string>
#include <vector>

#include "rl/config/raw_config.hpp"

namespace rlrun::rl {

struct ResolvedConfig {
  Config config;
  std::string toml;                           ///< Every key, with the value that it ended up with.
  std::map<std::string, std::string> values;  ///< The same, by key.
};

/// A job's keys are checked. A search's must have been read or dropped. Neither are in the result.
ResolvedConfig read_config(RawConfig& given);

/// The same from a command line. It shows the notes.
ResolvedConfig read_config(const std::vector<std::string>& arguments, Kind kind);

}  // namespace rlrun::rl
