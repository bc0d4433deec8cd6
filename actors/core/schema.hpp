// Renders a function's argument and result types as text. Two programs get the same text if their
// types agree (guarantee C6).
#pragma once

#include <rlrun/detail/type_schema.hpp>

#include <string>

namespace rlrun::detail {

/// Returns a line for each part of the arguments and of the result, with its path and its kind,
/// such as "argument 1.lr (float64)". The type names of records and containers do not appear.
std::string schema_of(TypeSchema::Of method);

std::string field_name(const TypeSchema& record, std::size_t field);

}  // namespace rlrun::detail
