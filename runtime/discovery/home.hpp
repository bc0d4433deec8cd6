// The token in the user's RLRUN_HOME.
#pragma once

#include <string>

namespace rlrun::discovery {

/// RLRUN_TOKEN, or else the token file, which is made if there is none.
std::string user_token();

}  // namespace rlrun::discovery
