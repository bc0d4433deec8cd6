// The user's folder of cluster records, and the token in it.
#pragma once

#include <filesystem>
#include <string>

namespace rlrun::discovery {

/// RLRUN_HOME, or ~/.local/state/rlrun.
std::filesystem::path home_folder();

/// RLRUN_TOKEN, or else the token file, which is made if there is none.
std::string user_token();

}  // namespace rlrun::discovery
