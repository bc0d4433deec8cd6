// From a method's encoded result to JSON.
#pragma once

#include "cli/call/type_schemas.hpp"
#include "cli/inspect/json.hpp"

namespace rlrun::cli {

/// It follows refs, but fetches no large buffer. A result with a part that has no JSON form is
/// given as its type and its bytes.
json::value decode_result(const TypeSchema& type_schema, Reader from);

}  // namespace rlrun::cli
