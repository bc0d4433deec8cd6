// How a type is encoded, as data. With it two programs know whether their types agree (C6), and
// `rlrun call` speaks JSON to any method, while users' programs need no JSON library.
#pragma once

#include <rlrun/encoding.hpp>

#include <boost/pfr/core.hpp>

#include <typeinfo>

namespace rlrun::detail {

struct TypeSchema {
  /// The numbers are on the wire, and never change.
  enum class Kind : std::uint8_t {
    opaque,  ///< It has a codec of its own, which does not say what it writes.
    nothing,
    boolean,
    integer,  ///< These three have `size` bytes.
    natural,
    real,
    text,
    list,   ///< A count, and then the elements.
    map,    ///< A list of pairs.
    array,  ///< `size` elements.
    tuple,
    record,
    optional,
    variant,
    ref,
    buffer,
    actor,
    group,
    method,  ///< The result, and then the parameters.
  };
  /// Functions, since a type may contain itself.
  using Of = TypeSchema (*)();

  Kind kind = Kind::opaque;
  std::vector<Of> parts{};
  std::size_t size = 0;
  /// Of a record: for each field, a text that ends with its name and some brackets.
  std::vector<const char*> spellings{};
  /// Of a record that can be made without arguments: writes the field as it then is.
  void (*write_default)(Writer&, std::size_t field) = nullptr;
  const std::type_info* type = nullptr;
  /// Its parts do not say what it means, as with a duration's unit, so its type's name counts too.
  bool is_nominal = false;
  Of item = nullptr;  ///< Of a channel.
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

/// Gives fields addresses at compile time, without a constructor's running.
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

/// The compiler writes the field's name into this function's.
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
