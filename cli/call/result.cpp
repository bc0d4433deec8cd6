#include "cli/call/result.hpp"

#include <rlrun/rlrun.hpp>

#include <boost/algorithm/hex.hpp>
#include <fmt/format.h>

#include "actors/core/access.hpp"
#include "base/text.hpp"

namespace rlrun::cli {
namespace {

/// Nothing after such a part can be read, since its length is not known.
struct NoJsonForm : std::exception {};

json::value decode(const Form& form, Reader& from);

std::string hex_of(std::span<const std::byte> bytes) {
  return boost::algorithm::hex_lower(std::string(text_of(bytes)));
}

template <class... Number>
json::value read_number(const Form& form, Reader& from) {
  json::value value;
  const auto read = [&]<class One>(One) {
    const One number = from.read<One>();
    if constexpr (std::is_integral_v<One>) {
      value = number;
    } else {
      // By way of its shortest spelling, or 0.1F would become 0.10000000149.
      value = parse_number<double>(fmt::format("{}", number)).value_or(number);
    }
  };
  ((sizeof(Number) == form.size() ? read(Number{}) : void()), ...);
  return value;
}

json::value read_elements(const Form& form, Reader& from) {
  const bool is_tuple = form.kind() == FormKind::tuple;
  const bool is_counted = !is_tuple && form.kind() != FormKind::array;
  const std::size_t count = is_counted ? from.read_count(1)
                            : is_tuple ? form.parts().size()
                                       : form.size();
  json::array all;
  for (std::size_t index = 0; index < count; ++index) {
    all.push_back(decode(form[is_tuple ? index : 0], from));
    if (is_counted && form[0].is_empty()) from.read_bytes(1);
  }
  if (form.kind() != FormKind::map || !form.has_text_keys()) return all;
  json::object object;
  for (json::value& pair : all) object[pair.at(0).as_string()] = std::move(pair.at(1));
  return object;
}

json::value read_ref(const Form& content, Reader& from) {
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

json::value decode(const Form& form, Reader& from) {
  switch (form.kind()) {
    case FormKind::nothing:
      return nullptr;
    case FormKind::boolean:
      return from.read<bool>();
    case FormKind::integer:
      return read_number<std::int8_t, std::int16_t, std::int32_t, std::int64_t>(form, from);
    case FormKind::natural:
      return read_number<std::uint8_t, std::uint16_t, std::uint32_t, std::uint64_t>(form, from);
    case FormKind::real:
      return read_number<float, double, long double>(form, from);
    case FormKind::text:
      return json::string(from.read<std::string>());
    case FormKind::list:
    case FormKind::map:
    case FormKind::array:
    case FormKind::tuple:
      return read_elements(form, from);
    case FormKind::record: {
      json::object fields;
      for (std::size_t index = 0; const auto part : form.parts()) {
        fields[part.getName().cStr()] = decode(form[index++], from);
      }
      return fields;
    }
    case FormKind::optional:
      return from.read<bool>() ? decode(form[0], from) : nullptr;
    case FormKind::variant:
      return decode(form[from.read<std::uint32_t>()], from);
    case FormKind::ref:
      return read_ref(form[0], from);
    case FormKind::buffer:
      return read_buffer(from);
    case FormKind::actor:
      return json::string(from.read<detail::ActorHandle>().name);
    case FormKind::group:
      return read_members(from);
    default:
      throw NoJsonForm();
  }
}

}  // namespace

json::value decode_result(const Form& form, Reader from) {
  const std::span<const std::byte> all = detail::Access::rest_of(from);
  try {
    return decode(form, from);
  } catch (const NoJsonForm&) {
    return json::object{{"type", form.type()}, {"hex", hex_of(all)}};
  }
}

}  // namespace rlrun::cli
