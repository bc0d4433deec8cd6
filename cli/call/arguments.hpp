// Encodes the words of a command line as a method's arguments.
#pragma once

#include "cli/call/type_schemas.hpp"

namespace rlrun::cli {

/// Returns `words` encoded as the arguments of `method`. Each word is JSON, except that a string
/// needs no quotes. If one does not fit its type, it throws an error that names the argument and
/// the path in it. The process must have joined its cluster.
Writer encode_arguments(const TypeSchema& method, const std::vector<std::string>& words);

}  // namespace rlrun::cli
