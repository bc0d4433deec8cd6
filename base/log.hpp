#pragma once

#include <string_view>

namespace rlrun {

/// Writes "rlrun: MESSAGE" to stderr in one piece, with control characters spelled out.
void report(std::string_view message);

}  // namespace rlrun
