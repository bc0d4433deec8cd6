#include "cli/inspect/json.hpp"

#include <boost/algorithm/string/replace.hpp>
#include <fmt/format.h>

#include <cmath>

#include "base/text.hpp"

namespace rlrun::cli {
namespace {

void append_text(std::string& line, json::string_view text) {
  line += printable(boost::replace_all_copy(json::serialize(text), "\x7f", "\\u007f"));
}

void append_json(std::string& line, const json::value& value) {
  const char* comma = "";
  if (const auto* array = value.if_array()) {
    line += '[';
    for (const json::value& element : *array)
      append_json(line += std::exchange(comma, ","), element);
    line += ']';
  } else if (const auto* object = value.if_object()) {
    line += '{';
    for (const auto& field : *object) {
      append_text(line += std::exchange(comma, ","), field.key());
      append_json(line += ':', field.value());
    }
    line += '}';
  } else if (const auto* text = value.if_string()) {
    append_text(line, *text);
  } else if (const auto* real = value.if_double()) {
    line += std::isfinite(*real) ? fmt::format("{}", *real)
            : std::isnan(*real)  ? R"("nan")"
                                 : fmt::format(R"("{}")", *real);
  } else {
    line += json::serialize(value);
  }
}

}  // namespace

std::string json_line(const json::value& value) {
  std::string line;
  append_json(line, value);
  return line + "\n";
}

}  // namespace rlrun::cli
