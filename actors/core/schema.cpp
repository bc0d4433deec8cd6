#include "actors/core/schema.hpp"

#include <boost/core/demangle.hpp>
#include <fmt/format.h>

#include <array>
#include <map>

namespace rlrun::detail {
namespace {

std::string kind_of(const TypeSchema& type_schema) {
  constexpr std::array kNames{"opaque", "void",   "bool",  "int",   "uint",   "float",    "string",
                              "list",   "map",    "array", "tuple", "record", "optional", "variant",
                              "ref",    "buffer", "actor", "group", "method", "stream"};
  using enum TypeSchema::Kind;
  std::string kind = kNames.at(static_cast<std::size_t>(type_schema.kind));
  if (type_schema.kind == integer || type_schema.kind == natural || type_schema.kind == real) {
    kind += std::to_string(8 * type_schema.size);
  }
  if (type_schema.kind == array) kind += fmt::format(" of {}", type_schema.size);
  return type_schema.is_nominal ? boost::core::demangle(type_schema.type->name()) + " as " + kind
                                : kind;
}

class SchemaWriter {
 public:
  void add(TypeSchema::Of of, const std::string& path) {
    const TypeSchema type_schema = of();
    // Stop at a recursive type. Recursion is detected by the type's `type_info` and not by the
    // function pointer `of`, since each shared library has its own copy of that function.
    const auto [outer, is_new] = enclosing_.try_emplace(*type_schema.type, path);
    if (!is_new) {
      text += fmt::format("{} (as {})\n", path, outer->second);
      return;
    }
    text += fmt::format("{} ({})\n", path, kind_of(type_schema));
    for (std::size_t part = 0; part < type_schema.parts.size(); ++part) {
      add(type_schema.parts[part],
          type_schema.kind == TypeSchema::Kind::record ? path + "." + field_name(type_schema, part)
          : type_schema.parts.size() == 1              ? path + "[]"
                                                       : fmt::format("{}[{}]", path, part));
    }
    if (type_schema.item != nullptr) add(type_schema.item, path + "[]");
    enclosing_.erase(outer);
  }

  std::string text;

 private:
  std::map<std::type_index, std::string> enclosing_;
};

}  // namespace

std::string schema_of(TypeSchema::Of method) {
  SchemaWriter writer;
  const std::vector<TypeSchema::Of> parts = method().parts;
  for (std::size_t index = 1; index < parts.size(); ++index) {
    writer.add(parts[index], fmt::format("argument {}", index));
  }
  writer.add(parts.front(), "result");
  return std::move(writer.text);
}

std::string field_name(const TypeSchema& record, std::size_t field) {
  std::string_view spelling = record.spellings[field];
  spelling = spelling.substr(0, spelling.find_last_not_of(")}]") + 1);
  return std::string(spelling.substr(spelling.find_last_of(":.") + 1));
}

}  // namespace rlrun::detail
