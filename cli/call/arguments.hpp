// From the words of a command line to a method's encoded arguments.
#pragma once

#include "cli/call/type_schemas.hpp"

namespace rlrun::cli {

/// Each word is JSON, but for a string, which needs no quotes. Throws, naming the argument and the
/// place in it, if one does not fit. The process must have joined its cluster.
Writer encode_arguments(const TypeSchema& method, const std::vector<std::string>& words);

}  // namespace rlrun::cli
