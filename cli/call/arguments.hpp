// Encodes the words of a command line as a method's arguments.
#pragma once

#include "cli/call/type_schemas.hpp"

namespace rlrun::cli {

/// Encodes the command-line words `words` as the arguments of `method`. Each word is parsed as
/// JSON, except that strings need no quotes. On a type mismatch, it throws an error that names the
/// argument and the offending field. The process must already be connected to a cluster.
Writer encode_arguments(const TypeSchema& method, const std::vector<std::string>& words);

}  // namespace rlrun::cli
