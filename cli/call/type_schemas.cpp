#include "cli/call/type_schemas.hpp"

#include <fmt/format.h>

namespace rlrun::cli {

bool Form::is_empty() const {
  if (kind() == FormKind::array) return size() == 0 || (*this)[0].is_empty();
  if (kind() != FormKind::tuple && kind() != FormKind::record) return false;
  for (std::size_t part = 0; part < parts().size(); ++part) {
    if (!(*this)[part].is_empty()) return false;
  }
  return true;
}

std::string Form::describe() const {
  std::set<std::string> open_records;
  return describe(open_records);
}

std::string Form::describe(std::set<std::string>& open_records) const {
  const auto list = [&](const char* separator, std::size_t first = 0) {
    std::vector<std::string> all;
    for (std::size_t part = first; part < parts().size(); ++part) {
      const std::string name = wire::read(parts()[part].getName());
      all.push_back((name.empty() ? "" : name + ": ") + (*this)[part].describe(open_records));
    }
    return fmt::format("{}", fmt::join(all, separator));
  };
  switch (kind()) {
    case FormKind::nothing:
      return "null";
    case FormKind::text:
      return "string";
    case FormKind::buffer:
      return "bytes";
    case FormKind::actor:
      return "actor's name";
    case FormKind::group:
      return "group's name";
    case FormKind::ref:
      return list("");
    case FormKind::optional:
      return list("") + " or null";
    case FormKind::variant:
      return list(" or ");
    case FormKind::tuple:
      return "[" + list(", ") + "]";
    case FormKind::array:
      return fmt::format("[{} x {}]", size(), list(""));
    case FormKind::map:
      if (has_text_keys()) return "{string: " + (*this)[0][1].describe(open_records) + ", ...}";
      [[fallthrough]];
    case FormKind::list:
      return "[" + list("") + ", ...]";
    case FormKind::record: {
      if (!open_records.insert(type()).second) return type();
      const std::string fields = list(", ");
      open_records.erase(type());
      return "{" + fields + "}";
    }
    case FormKind::method:
      return "(" + list(", ", 1) + ") -> " + (*this)[0].describe(open_records);
    default:
      return type();
  }
}

std::string signature_of(wire::Methods::Reader all, wire::Methods::Method::Reader method) {
  return wire::read(method.getName()) + Form(all, method.getForm()).describe();
}

}  // namespace rlrun::cli
