#include "cli/call/result.hpp"

#include <rlrun/rlrun.hpp>

#include <boost/algorithm/hex.hpp>
#include <fmt/format.h>

#include "actors/core/access.hpp"
#include "base/text.hpp"

namespace rlrun::cli {
namespace {

/// Thrown when a value inside a result cannot be converted to JSON. The value's encoded length is
/// unknown, so the rest of the result cannot be decoded either.
struct NoJsonForm : std::exception {};

json::value decode(const TypeSchema& type_schema, Reader& from);

std::string hex_of(std::span<const std::byte> bytes) {
  return boost::algorithm::hex_lower(std::string(text_of(bytes)));
}

template <class... Number>
json::value read_number(const TypeSchema& type_schema, Reader& from) {
  json::value value;
  const auto read = [&]<class One>(One) {
    const One number = from.read<One>();
    if constexpr (std::is_integral_v<One>) {
      value = number;
    } else {
      // Convert through the shortest decimal string, or 0.1F would become 0.10000000149.
      value = parse_number<double>(fmt::format("{}", number)).value_or(number);
    }
  };
  ((sizeof(Number) == type_schema.size() ? read(Number{}) : void()), ...);
  return value;
}

json::value read_elements(const TypeSchema& type_schema, Reader& from) {
  const bool is_tuple = type_schema.kind() == SchemaKind::tuple;
  const bool is_counted = !is_tuple && type_schema.kind() != SchemaKind::array;
  const std::size_t count = is_counted ? from.read_count(1)
                            : is_tuple ? type_schema.parts().size()
                                       : type_schema.size();
  json::array all;
  for (std::size_t index = 0; index < count; ++index) {
    all.push_back(decode(type_schema[is_tuple ? index : 0], from));
    if (is_counted && type_schema[0].is_empty()) from.read_bytes(1);
  }
  if (type_schema.kind() != SchemaKind::map || !type_schema.has_text_keys()) return all;
  json::object object;
  for (json::value& pair : all) object[pair.at(0).as_string()] = std::move(pair.at(1));
  return object;
}

json::value read_ref(const TypeSchema& content, Reader& from) {
  const detail::FuturePtr ref = from.read_ref();
  if (const Failure* failure = ref->failure()) return json::object{{"error", failure->text}};
  return decode_result(content, detail::Access::reader_of(ref->value(), kNever));
}

json::value read_buffer(Reader& from) {
  const detail::FuturePtr ref = from.read_ref();
  const refs::Value& content = ref->value();
  if (content.object) return json::object{{"bytes", content.object->size}};
  return json::object{{"bytes", content.bytes.size()}, {"hex", hex_of(bytes_of(content.bytes))}};
}

json::value read_members(Reader& from) {
  const auto group = from.read<detail::GroupHandle>();
  json::array names;
  if (group.id == 0) return names;
  for (const detail::ActorHandle& member : detail::members(group)) names.emplace_back(member.name);
  return names;
}

json::value decode(const TypeSchema& type_schema, Reader& from) {
  switch (type_schema.kind()) {
    case SchemaKind::nothing:
      return nullptr;
    case SchemaKind::boolean:
      return from.read<bool>();
    case SchemaKind::integer:
      return read_number<std::int8_t, std::int16_t, std::int32_t, std::int64_t>(type_schema, from);
    case SchemaKind::natural:
      return read_number<std::uint8_t, std::uint16_t, std::uint32_t, std::uint64_t>(type_schema,
                                                                                    from);
    case SchemaKind::real:
      return read_number<float, double, long double>(type_schema, from);
    case SchemaKind::text:
      return json::string(from.read<std::string>());
    case SchemaKind::list:
    case SchemaKind::map:
    case SchemaKind::array:
    case SchemaKind::tuple:
      return read_elements(type_schema, from);
    case SchemaKind::record: {
      json::object fields;
      for (std::size_t index = 0; const auto part : type_schema.parts()) {
        fields[part.getName().cStr()] = decode(type_schema[index++], from);
      }
      return fields;
    }
    case SchemaKind::optional:
      return from.read<bool>() ? decode(type_schema[0], from) : nullptr;
    case SchemaKind::variant:
      return decode(type_schema[from.read<std::uint32_t>()], from);
    case SchemaKind::ref:
      return read_ref(type_schema[0], from);
    case SchemaKind::buffer:
      return read_buffer(from);
    case SchemaKind::actor:
      return json::string(from.read<detail::ActorHandle>().name);
    case SchemaKind::group:
      return read_members(from);
    default:
      throw NoJsonForm();
  }
}

}  // namespace

json::value decode_result(const TypeSchema& type_schema, Reader from) {
  const std::span<const std::byte> all = detail::Access::rest_of(from);
  try {
    return decode(type_schema, from);
  } catch (const NoJsonForm&) {
    return json::object{{"type", type_schema.type()}, {"hex", hex_of(all)}};
  }
}

}  // namespace rlrun::cli
