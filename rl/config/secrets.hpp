// API keys and passwords in the settings, which must not reach a run's files (guarantee R8).
//
// Each secret is kept in a private file under RLRUN_HOME/secrets. The settings that a run records
// have ${secret:NAME} in its place, so the same user can still run with those settings.
#pragma once

#include <string>
#include <vector>

#include "base/toml/settings.hpp"

namespace rlrun::rl {

/// Reads the setting named `key`, whose value is a command line, into `words`. Secrets such as API
/// keys stay in plain text in `words`, but become `${secret:NAME}` in the run's saved settings.
void read_with_secrets(Settings& settings, const std::string& key, std::vector<std::string>& words);
/// Reads a setting that holds a URL or a URL path. Any secret in it stays in plain text in `url`,
/// but becomes `${secret:NAME}` in the run's saved settings.
void read_url_with_secrets(Settings& settings, const std::string& key, std::string& url);

/// Returns a table that goes to another package, as JSON. It is recorded as it is, so a key whose
/// name says that it holds a secret is refused.
std::string read_json_without_secrets(Settings& settings, const std::string& table);

/// Returns the shell script `script` with each literal secret replaced by a command substitution
/// that reads the secret from a private file.
std::string without_literal_secrets(const std::string& script);

/// Replaces `secret` with "[redacted]" in this driver's messages, events and logs from now on.
void keep_out_of_logs(const std::string& secret);

}  // namespace rlrun::rl
