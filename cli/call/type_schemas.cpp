#include "cli/call/type_schemas.hpp"

#include <fmt/format.h>

namespace rlrun::cli {

bool TypeSchema::is_empty() const {
  if (kind() == SchemaKind::array) return size() == 0 || (*this)[0].is_empty();
  if (kind() != SchemaKind::tuple && kind() != SchemaKind::record) return false;
  for (std::size_t part = 0; part < parts().size(); ++part) {
    if (!(*this)[part].is_empty()) return false;
  }
  return true;
}

std::string TypeSchema::describe() const {
  std::set<std::string> open_records;
  return describe(open_records);
}

std::string TypeSchema::describe(std::set<std::string>& open_records) const {
  const auto list = [&](const char* separator, std::size_t first = 0) {
    std::vector<std::string> all;
    for (std::size_t part = first; part < parts().size(); ++part) {
      const std::string name = wire::read(parts()[part].getName());
      all.push_back((name.empty() ? "" : name + ": ") + (*this)[part].describe(open_records));
    }
    return fmt::format("{}", fmt::join(all, separator));
  };
  switch (kind()) {
    case SchemaKind::nothing:
      return "null";
    case SchemaKind::text:
      return "string";
    case SchemaKind::buffer:
      return "bytes";
    case SchemaKind::actor:
      return "actor's name";
    case SchemaKind::group:
      return "group's name";
    case SchemaKind::ref:
      return list("");
    case SchemaKind::optional:
      return list("") + " or null";
    case SchemaKind::variant:
      return list(" or ");
    case SchemaKind::tuple:
      return "[" + list(", ") + "]";
    case SchemaKind::array:
      return fmt::format("[{} x {}]", size(), list(""));
    case SchemaKind::map:
      if (has_text_keys()) return "{string: " + (*this)[0][1].describe(open_records) + ", ...}";
      [[fallthrough]];
    case SchemaKind::list:
      return "[" + list("") + ", ...]";
    case SchemaKind::record: {
      if (!open_records.insert(type()).second) return type();
      const std::string fields = list(", ");
      open_records.erase(type());
      return "{" + fields + "}";
    }
    case SchemaKind::stream:
      return "stream of " + list("");
    case SchemaKind::method:
      return "(" + list(", ", 1) + ") -> " + (*this)[0].describe(open_records);
    default:
      return type();
  }
}

std::string signature_of(wire::Methods::Reader all, wire::Methods::Method::Reader method) {
  return wire::read(method.getName()) + (method.hasSignature()
                                             ? wire::read(method.getSignature())
                                             : TypeSchema(all, method.getTypeSchema()).describe());
}

}  // namespace rlrun::cli
