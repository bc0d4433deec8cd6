#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>

namespace rlrun {

using Environment = std::map<std::string, std::string>;

Environment current_environment();
/// Replaces all of this process's environment variables. There must be no other thread.
void replace_environment(const Environment& environment);

/// Returns the variable's value, or nothing if it is unset or empty.
std::optional<std::string> variable(const Environment& environment, const std::string& name);
std::optional<std::string> variable(const std::string& name);

/// Returns the variable as a number. Throws if it is set to something other than a whole number.
std::optional<std::uint64_t> numeric_variable(const Environment& environment,
                                              const std::string& name);

/// Returns RLRUN_HOME, or else ~/.local/state/rlrun. This folder holds the user's access token and
/// the discovery records through which processes find running clusters.
std::filesystem::path home_folder();
/// Returns RLRUN_CACHE, or else the folder rlrun in XDG_CACHE_HOME or ~/.cache.
std::filesystem::path cache_folder(const Environment& environment = current_environment());
/// Returns RLRUN_PYTHON, or else the Python that `scripts/setup models` has made in the cache
/// folder, or else "python3".
std::string default_python(const Environment& environment = current_environment());

std::string host_name();
/// Returns the login name, or the numeric user id if there is none.
std::string user_name();

}  // namespace rlrun
