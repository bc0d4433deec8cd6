#pragma once

#include <string>

namespace rlrun::cli {

/// To standard output, with control characters spelled out.
void print(const std::string& text);

}  // namespace rlrun::cli
