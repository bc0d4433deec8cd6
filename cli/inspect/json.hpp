// Helpers for reading JSON values and for printing them in the output of CLI commands.
#pragma once

#include <boost/json.hpp>

namespace rlrun::cli {

namespace json = boost::json;

/// Serializes `value` as one line that is safe to print on a terminal. Numbers are written as 0.5,
/// where Boost writes 5E-1; those that are not finite become "nan", "inf" and "-inf".
std::string json_line(const json::value& value);

inline std::string text_in(const json::value& object, const char* key) {
  return std::string(object.at(key).as_string());
}

inline double number_in(const json::value& object, const char* key) {
  return object.at(key).to_number<double>();
}

}  // namespace rlrun::cli
