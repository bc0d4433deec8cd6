#pragma once

#include <string>
#include <vector>

namespace rlrun::cli {

/// Does what the arguments after `rlrun` say, and returns the exit status.
int run(const std::vector<std::string>& arguments);

}  // namespace rlrun::cli
