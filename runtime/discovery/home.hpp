// The user's authentication token, which is kept in RLRUN_HOME.
#pragma once

#include <string>

namespace rlrun::discovery {

/// Returns RLRUN_TOKEN, or else the content of the token file, which is created if there is none.
std::string user_token();

}  // namespace rlrun::discovery
