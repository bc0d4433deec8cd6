#include "actors/core/schema.hpp"

#include <boost/core/demangle.hpp>
#include <fmt/format.h>

#include <array>
#include <map>

namespace rlrun::detail {
namespace {

std::string kind_of(const Form& form) {
  constexpr std::array kNames{"opaque", "void",   "bool",  "int",   "uint",   "float",    "string",
                              "list",   "map",    "array", "tuple", "record", "optional", "variant",
                              "ref",    "buffer", "actor", "group", "method"};
  using enum Form::Kind;
  std::string kind = kNames.at(static_cast<std::size_t>(form.kind));
  if (form.kind == integer || form.kind == natural || form.kind == real) {
    kind += std::to_string(8 * form.size);
  }
  if (form.kind == array) kind += fmt::format(" of {}", form.size);
  return form.is_nominal ? boost::core::demangle(form.type->name()) + " as " + kind : kind;
}

class SchemaWriter {
 public:
  void add(Form::Of of, const std::string& path) {
    const Form form = of();
    // A type may contain itself. By type, since each library has its own copy of `of`.
    const auto [outer, is_new] = enclosing_.try_emplace(*form.type, path);
    if (!is_new) {
      text += fmt::format("{} (as {})\n", path, outer->second);
      return;
    }
    text += fmt::format("{} ({})\n", path, kind_of(form));
    for (std::size_t part = 0; part < form.parts.size(); ++part) {
      add(form.parts[part], form.kind == Form::Kind::record ? path + "." + field_name(form, part)
                            : form.parts.size() == 1        ? path + "[]"
                                                            : fmt::format("{}[{}]", path, part));
    }
    if (form.item != nullptr) add(form.item, path + "[]");
    enclosing_.erase(outer);
  }

  std::string text;

 private:
  std::map<std::type_index, std::string> enclosing_;
};

}  // namespace

std::string schema_of(Form::Of method) {
  SchemaWriter writer;
  const std::vector<Form::Of> parts = method().parts;
  for (std::size_t index = 1; index < parts.size(); ++index) {
    writer.add(parts[index], fmt::format("argument {}", index));
  }
  writer.add(parts.front(), "result");
  return std::move(writer.text);
}

std::string field_name(const Form& record, std::size_t field) {
  std::string_view spelling = record.spellings[field];
  spelling = spelling.substr(0, spelling.find_last_not_of(")}]") + 1);
  return std::string(spelling.substr(spelling.find_last_of(":.") + 1));
}

}  // namespace rlrun::detail
