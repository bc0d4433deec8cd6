// The types of an actor's methods, as it has described them.
#pragma once

#include <rlrun/detail/type_schema.hpp>

#include <set>

#include "runtime/wire/convert.hpp"

namespace rlrun::cli {

using SchemaKind = detail::TypeSchema::Kind;

/// A view of one form, which can lead to its parts.
class TypeSchema {
 public:
  TypeSchema(wire::Methods::Reader all, unsigned index)
      : all_(all), own_(all.getTypeSchemas()[index]) {}

  [[nodiscard]] SchemaKind kind() const { return SchemaKind{own_.getKind()}; }
  [[nodiscard]] std::string type() const { return wire::read(own_.getType()); }
  [[nodiscard]] std::size_t size() const { return own_.getSize(); }
  [[nodiscard]] capnp::List<wire::TypeSchema::Part>::Reader parts() const {
    return own_.getParts();
  }
  TypeSchema operator[](std::size_t part) const { return {all_, parts()[part].getTypeSchema()}; }

  /// Whether its values take no bytes. In a list, each then takes one.
  [[nodiscard]] bool is_empty() const;
  /// Of a map: whether it is an object in JSON, and not a list of pairs.
  [[nodiscard]] bool has_text_keys() const { return (*this)[0][0].kind() == SchemaKind::text; }
  /// The JSON that stands for it, such as `[{text: string, step: int}]`.
  [[nodiscard]] std::string describe() const;

 private:
  std::string describe(std::set<std::string>& open_records) const;

  wire::Methods::Reader all_;
  wire::TypeSchema::Reader own_;
};

/// Such as `add(int) -> int`.
std::string signature_of(wire::Methods::Reader all, wire::Methods::Method::Reader method);

}  // namespace rlrun::cli
