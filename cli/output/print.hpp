#pragma once

#include <string>

namespace rlrun::cli {

/// Writes `text` to standard output, with control characters escaped.
void print(const std::string& text);

}  // namespace rlrun::cli
