// Keys and passwords in the settings, which must not reach a run's files (R8).
//
// Each is kept in a private file under RLRUN_HOME/secrets. The settings that a run records have
// ${secret:NAME} in its place, so the same user can still run them.
#pragma once

#include <string>
#include <vector>

#include "base/toml/settings.hpp"

namespace rlrun::rl {

/// As `Settings::read`, for the words of a command. `words` gets the secrets themselves.
void read_with_secrets(Settings& settings, const std::string& key, std::vector<std::string>& words);
/// The same for a URL, or for its path.
void read_url_with_secrets(Settings& settings, const std::string& key, std::string& url);

/// Shell code that does the same, but reads its secrets from their files.
std::string without_literal_secrets(const std::string& script);

/// From now on, this driver's messages, events and logs have "[redacted]" in its place.
void keep_out_of_logs(const std::string& secret);

}  // namespace rlrun::rl
