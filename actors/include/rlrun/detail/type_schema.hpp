// Run-time descriptions of how types are encoded. They let two programs check that their types
// agree (guarantee C6). They also let `rlrun call` convert JSON to and from any method's types, so
// that users' programs need no JSON library.
#pragma once

#include <rlrun/encoding.hpp>

#include <boost/pfr/core.hpp>

#include <typeinfo>

namespace rlrun::detail {

/// The description of how one type is encoded: its kind (integer, list, struct and so on), and the
/// schemas of the types that it contains.
struct TypeSchema {
  /// The kinds of type. Their numeric values go on the wire, and must never change.
  enum class Kind : std::uint8_t {
    opaque,  ///< A type whose custom serializer does not declare its format.
    nothing,
    boolean,
    integer,  ///< A signed integer. For all numeric kinds, `size` is the width in bytes.
    natural,
    real,
    text,
    list,   ///< A list is encoded as a count and then the elements.
    map,    ///< A map is encoded as a list of key-value pairs.
    array,  ///< A fixed-length array. The schema's `size` is its length.
    tuple,
    record,
    optional,
    variant,
    ref,
    buffer,
    actor,
    group,
    method,  ///< A method signature. Its child schemas are the result, then the parameters.
    stream,  ///< A generator's result. Its schema has one child: the item type.
  };
  /// A function that returns a schema. A schema refers to its parts through such functions, since a
  /// type may be recursive.
  using Of = TypeSchema (*)();

  Kind kind = Kind::opaque;
  std::vector<Of> parts{};
  std::size_t size = 0;
  /// For each field of a struct, the `__PRETTY_FUNCTION__` text from which the field's name is
  /// parsed. The text ends with that name and some closing brackets.
  std::vector<const char*> spellings{};
  /// A function that encodes the default value of a struct's field. It is null unless the type is a
  /// default-constructible struct.
  void (*write_default)(Writer&, std::size_t field) = nullptr;
  const std::type_info* type = nullptr;
  /// Whether the type's name is part of the schema, because its structure does not give its meaning
  /// (a duration's unit, for example).
  bool is_nominal = false;
  Of item = nullptr;  ///< If the type is a channel, this returns the schema of its items.
};

template <class T>
TypeSchema type_schema_of() {
  TypeSchema type_schema;
  if constexpr (std::is_void_v<T>) {
    type_schema.kind = TypeSchema::Kind::nothing;
  } else if constexpr (requires { typename Codec<T>::Encoded; }) {
    type_schema = type_schema_of<typename Codec<T>::Encoded>();
    type_schema.is_nominal = true;
  } else if constexpr (requires { Codec<T>::type_schema(); }) {
    type_schema = Codec<T>::type_schema();
  }
  type_schema.type = &typeid(T);
  type_schema.is_nominal |= std::is_enum_v<T> || type_schema.kind == TypeSchema::Kind::opaque ||
                            type_schema.kind == TypeSchema::Kind::actor ||
                            type_schema.kind == TypeSchema::Kind::group;
  return type_schema;
}

template <class... Part>
TypeSchema schema_with(TypeSchema::Kind kind, std::size_t size = 0) {
  return {kind, {&type_schema_of<std::remove_cv_t<Part>>...}, size};
}

/// Storage for a `T` that is never constructed. It gives the fields compile-time addresses.
template <class T>
union Unmade {
  constexpr Unmade() : none(0) {}
  constexpr ~Unmade() {}
  char none;
  T value;
};
template <class T>
inline constinit Unmade<T> unmade;

template <class Field>
struct FieldAt {
  const Field* address;
};

/// Returns this function's `__PRETTY_FUNCTION__` text, which contains the name of the struct field
/// that `Field` points to.
template <auto Field>
const char* spelling() {
  return __PRETTY_FUNCTION__;
}

template <class T, std::size_t... I>
TypeSchema record_schema(std::index_sequence<I...> /*fields*/) {
  TypeSchema type_schema =
      schema_with<boost::pfr::tuple_element_t<I, T>...>(TypeSchema::Kind::record);
  type_schema.spellings = {spelling<FieldAt<boost::pfr::tuple_element_t<I, T>>{
      std::addressof(boost::pfr::get<I>(unmade<T>.value))}>()...};
  if constexpr (std::is_default_constructible_v<T> && sizeof...(I) > 0) {
    type_schema.write_default = [](Writer& to, std::size_t field) {
      const auto record = std::make_unique<const T>();
      ((field == I ? to.write(boost::pfr::get<I>(*record)) : void()), ...);
    };
  }
  return type_schema;
}

}  // namespace rlrun::detail
