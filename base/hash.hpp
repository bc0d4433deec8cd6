#pragma once

#include <string>
#include <string_view>

namespace rlrun {

/// The 32 bytes of the SHA-256 digest.
std::string sha256(std::string_view bytes);

}  // namespace rlrun
