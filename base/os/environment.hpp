#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>

namespace rlrun {

using Environment = std::map<std::string, std::string>;

Environment current_environment();
/// There must be no other thread.
void replace_environment(const Environment& environment);

/// An empty variable counts as unset.
std::optional<std::string> variable(const Environment& environment, const std::string& name);
std::optional<std::string> variable(const std::string& name);

/// Throws if the variable is set to something other than a whole number.
std::optional<std::uint64_t> numeric_variable(const Environment& environment,
                                              const std::string& name);

/// RLRUN_HOME, or ~/.local/state/rlrun. It holds the token and the records of clusters.
std::filesystem::path home_folder();
/// RLRUN_CACHE, or ~/.cache/rlrun.
std::filesystem::path cache_folder();

std::string host_name();
/// The login name, or the user's number if there is none.
std::string user_name();

}  // namespace rlrun
