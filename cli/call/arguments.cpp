#include "cli/call/arguments.hpp"

#include <rlrun/rlrun.hpp>

#include <fmt/format.h>

#include <cmath>

#include "base/text.hpp"
#include "cli/inspect/json.hpp"

namespace rlrun::cli {
namespace {

constexpr std::size_t kQuotedValueBytes = 60;

/// One JSON value to encode, with its type schema and its path among the arguments.
class Argument {
 public:
  Argument(TypeSchema type_schema, const json::value& value, std::string place)
      : type_schema_(type_schema), value_(value), place_(std::move(place)) {}

  void write(Writer& to) const {
    switch (type_schema_.kind()) {
      case SchemaKind::nothing:
        return require(value_.is_null());
      case SchemaKind::boolean:
        require(value_.is_bool());
        return to.write(value_.get_bool());
      case SchemaKind::integer:
        return write_number<std::int8_t, std::int16_t, std::int32_t, std::int64_t>(to);
      case SchemaKind::natural:
        return write_number<std::uint8_t, std::uint16_t, std::uint32_t, std::uint64_t>(to);
      case SchemaKind::real:
        return write_number<float, double, long double>(to);
      case SchemaKind::text:
        return to.write(text());
      case SchemaKind::buffer:
        return to.write_as_buffer(bytes_of(text()));
      case SchemaKind::actor:
        return to.write(existing(detail::find(text())));
      case SchemaKind::group:
        return to.write(existing(detail::find_group(text())));
      case SchemaKind::map:
        if (type_schema_.has_text_keys()) return write_object(to);
        [[fallthrough]];
      case SchemaKind::list:
      case SchemaKind::array:
      case SchemaKind::tuple:
        return write_elements(to);
      case SchemaKind::record:
        return write_record(to);
      case SchemaKind::optional:
        to.write(!value_.is_null());
        return value_.is_null() ? void() : as(0).write(to);
      case SchemaKind::variant:
        return write_variant(to);
      case SchemaKind::ref: {
        Writer content;
        as(0).write(content);
        return to.write_ref(detail::put(std::move(content)));
      }
      default:
        throw Error(fmt::format("{} is a {}, whose codec has no `Encoded` to give it a JSON form",
                                place_, type_schema_.type()));
    }
  }

 private:
  [[nodiscard]] Argument as(std::size_t part) const { return {type_schema_[part], value_, place_}; }

  [[noreturn]] void refuse(const std::string& why) const {
    std::string shown = json_line(value_);
    shown.pop_back();
    if (shown.size() > kQuotedValueBytes) shown.replace(kQuotedValueBytes, shown.size(), "...");
    throw Error(fmt::format("{} is {}, {}", place_, shown, why));
  }

  void require(bool fits) const {
    if (!fits) refuse("which is no " + type_schema_.describe());
  }

  [[nodiscard]] std::string text() const {
    require(value_.is_string());
    return std::string(value_.get_string());
  }

  template <class Handle>
  [[nodiscard]] Handle existing(std::optional<Handle> handle) const {
    if (!handle) refuse("and the cluster has nothing of that name");
    return std::move(*handle);
  }

  template <class Number>
  [[nodiscard]] Number number() const {
    if constexpr (std::is_floating_point_v<Number>) {
      if (value_ == "nan" || value_ == "inf" || value_ == "-inf") return std::stod(text());
    }
    json::error_code error;
    const auto number =
        value_.to_number<std::conditional_t<sizeof(Number) <= 8, Number, double>>(error);
    require(!error && std::isfinite(number));
    return number;
  }

  template <class... Number>
  void write_number(Writer& to) const {
    ((sizeof(Number) == type_schema_.size() ? to.write(number<Number>()) : void()), ...);
  }

  void write_elements(Writer& to) const {
    require(value_.is_array());
    const json::array& all = value_.get_array();
    const bool is_tuple = type_schema_.kind() == SchemaKind::tuple;
    const bool is_counted = !is_tuple && type_schema_.kind() != SchemaKind::array;
    require(is_counted ||
            all.size() == (is_tuple ? type_schema_.parts().size() : type_schema_.size()));
    if (is_counted) to.write<std::uint64_t>(all.size());
    for (std::size_t index = 0; index < all.size(); ++index) {
      const TypeSchema element = type_schema_[is_tuple ? index : 0];
      Argument(element, all[index], fmt::format("{}[{}]", place_, index)).write(to);
      if (is_counted && element.is_empty()) to.write(false);
    }
  }

  void write_object(Writer& to) const {
    require(value_.is_object());
    to.write<std::uint64_t>(value_.get_object().size());
    for (const auto& entry : value_.get_object()) {
      const std::string key = entry.key();
      to.write(key);
      Argument(type_schema_[0][1], entry.value(), place_ + "." + key).write(to);
    }
  }

  void write_record(Writer& to) const {
    require(value_.is_object());
    std::vector<std::string> names;
    for (const auto part : type_schema_.parts()) names.push_back(wire::read(part.getName()));
    for (const auto& entry : value_.get_object()) {
      const std::string key = entry.key();
      if (std::ranges::count(names, key) > 0) continue;
      throw Error(fmt::format("{} has no field '{}'; did you mean '{}'?", place_, key,
                              nearest(key, names)));
    }
    for (std::size_t index = 0; index < names.size(); ++index) {
      const auto part = type_schema_.parts()[index];
      if (const json::value* field = value_.get_object().if_contains(names[index])) {
        Argument(type_schema_[index], *field, place_ + "." + names[index]).write(to);
      } else if (part.getHasDefault()) {
        to.write_bytes(bytes_of(wire::view(part.getByDefault())));
      } else {
        throw Error(fmt::format("{} needs the field '{}'", place_, names[index]));
      }
    }
  }

  /// Encodes the JSON value as a variant, using the first alternative whose type accepts the value.
  void write_variant(Writer& to) const {
    for (std::uint32_t index = 0; index < type_schema_.parts().size(); ++index) {
      Writer longer = to;
      try {
        longer.write(index);
        as(index).write(longer);
      } catch (const Error&) {
        continue;
      }
      to = std::move(longer);
      return;
    }
    require(false);
  }

  TypeSchema type_schema_;
  const json::value& value_;
  std::string place_;
};

bool is_text(const TypeSchema& type_schema) {
  return type_schema.kind() == SchemaKind::text || type_schema.kind() == SchemaKind::buffer ||
         type_schema.kind() == SchemaKind::actor || type_schema.kind() == SchemaKind::group ||
         (type_schema.kind() == SchemaKind::ref && is_text(type_schema[0]));
}

json::value parse_word(const std::string& word, const TypeSchema& type_schema,
                       const std::string& place) {
  json::error_code error;
  json::value value = json::parse(word, error, {}, {.max_depth = wire::kMaxNesting});
  if (is_text(type_schema) ? error || !value.is_string()
                           : error && word.find_first_of("[{\"") != 0) {
    return json::string(word);
  }
  if (error) throw Error(fmt::format("{} is not JSON: {}", place, error.message()));
  return value;
}

}  // namespace

Writer encode_arguments(const TypeSchema& method, const std::vector<std::string>& words) {
  const std::size_t count = method.parts().size() - 1;
  if (words.size() != count) {
    throw Error(
        fmt::format("it takes {} argument{}, not {}", count, count == 1 ? "" : "s", words.size()));
  }
  Writer to;
  for (std::size_t index = 1; index <= count; ++index) {
    const std::string place = fmt::format("argument {}", index);
    to.write(false);  // This flag says that the argument is passed by value, not as an object ref.
    Argument(method[index], parse_word(words[index - 1], method[index], place), place).write(to);
  }
  return to;
}

}  // namespace rlrun::cli
