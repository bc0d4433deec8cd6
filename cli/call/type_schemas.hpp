// The type schemas of an actor's methods, as the actor has sent them.
#pragma once

#include <rlrun/detail/type_schema.hpp>

#include <set>

#include "runtime/wire/convert.hpp"

namespace rlrun::cli {

using SchemaKind = detail::TypeSchema::Kind;

/// A view of one type's serialization schema, within the message that lists an actor's methods.
/// `operator[]` returns the schema of a nested type, such as a field or a list's element.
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

  /// Returns whether this type's values take no bytes when encoded. Inside a list, each such value
  /// takes one byte instead.
  [[nodiscard]] bool is_empty() const;
  /// Returns whether this map has string keys, and so is a JSON object and not a list of pairs.
  [[nodiscard]] bool has_text_keys() const { return (*this)[0][0].kind() == SchemaKind::text; }
  /// Returns the shape of this type's JSON, such as `[{text: string, step: int}]`.
  [[nodiscard]] std::string describe() const;

 private:
  std::string describe(std::set<std::string>& open_records) const;

  wire::Methods::Reader all_;
  wire::TypeSchema::Reader own_;
};

/// Returns the method's signature, such as `add(int) -> int`.
std::string signature_of(wire::Methods::Reader all, wire::Methods::Method::Reader method);

}  // namespace rlrun::cli
