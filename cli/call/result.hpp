// Decodes a method's result into JSON.
#pragma once

#include "cli/call/type_schemas.hpp"
#include "cli/inspect/json.hpp"

namespace rlrun::cli {

/// Returns the result as JSON. It follows refs, but does not fetch large buffers. If any part has
/// no JSON form, the whole result is given as its type's name and its bytes in hex.
json::value decode_result(const TypeSchema& type_schema, Reader from);

}  // namespace rlrun::cli
