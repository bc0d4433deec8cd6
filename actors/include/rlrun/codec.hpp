// Codecs for the types that rlrun serializes automatically. They assume that sender and receiver
// have the same byte order and type sizes, since both run the same program or compatible builds.
#pragma once

#include <rlrun/detail/type_schema.hpp>
#include <rlrun/encoding.hpp>
#include <rlrun/errors.hpp>

#include <boost/pfr/core.hpp>

#include <array>
#include <cstring>
#include <filesystem>
#include <optional>
#include <ranges>
#include <tuple>
#include <type_traits>
#include <utility>
#include <variant>

namespace rlrun {
namespace detail {

template <class T>
concept Scalar = std::is_arithmetic_v<T> || std::is_enum_v<T>;

template <class T>
concept Container = std::ranges::sized_range<T> &&
                    requires(T all, T::value_type one) { all.insert(all.end(), std::move(one)); };

/// A container whose elements can be copied with one memcpy.
template <class T>
concept Block = std::ranges::contiguous_range<T> && Scalar<typename T::value_type> &&
                requires(T all) { all.resize(0); };

template <class T>
concept TupleLike = requires { std::tuple_size<T>::value; };

/// A probe value for detecting base classes: it converts only to the base classes of `Derived`.
template <class Derived>
struct OnlyBaseOf {
  template <class Base>
    requires(std::is_base_of_v<Base, Derived> && !std::is_same_v<Base, Derived>)
  operator Base() const;  // NOLINT(google-explicit-constructor)
};

/// Whether the aggregate `T` has a base class. Aggregate initialization gives the first initializer
/// to a base class, if there is one. So this tries to initialize `T` from a probe value that
/// converts only to base classes of `T`.
template <class T>
concept HasBase = requires { T{OnlyBaseOf<T>{}}; } && !std::is_empty_v<T> &&
                  !requires { T{std::declval<OnlyBaseOf<void>>()}; };

template <class T, template <std::size_t, class> class Element, std::size_t... I>
T read_elements([[maybe_unused]] Reader& from, std::index_sequence<I...> /*indices*/) {
  // A braced list is evaluated from left to right, so the elements are read in order.
  return T{from.read<std::remove_cv_t<typename Element<I, T>::type>>()...};
}

template <class T, std::size_t... I>
TypeSchema tuple_schema(std::index_sequence<I...> /*indices*/) {
  return schema_with<std::tuple_element_t<I, T>...>(TypeSchema::Kind::tuple);
}

/// Returns the schema of a type that uses the default codec rather than a specialization.
template <class T>
TypeSchema plain_schema() {
  using enum TypeSchema::Kind;
  if constexpr (std::is_enum_v<T>) {
    return plain_schema<std::underlying_type_t<T>>();
  } else if constexpr (std::is_same_v<T, bool>) {
    return {boolean};
  } else if constexpr (Scalar<T>) {
    return {std::is_floating_point_v<T> ? real
            : std::is_signed_v<T>       ? integer
                                        : natural,
            {},
            sizeof(T)};
  } else if constexpr (Container<T>) {
    if constexpr (std::is_same_v<typename T::value_type, char>) return {text};
    return schema_with<typename T::value_type>(
        requires(T all, T::key_type key) { all.at(key); } ? map : list);
  } else if constexpr (TupleLike<T>) {
    return tuple_schema<T>(std::make_index_sequence<std::tuple_size_v<T>>{});
  } else if constexpr (std::is_aggregate_v<T>) {
    return record_schema<T>(std::make_index_sequence<boost::pfr::tuple_size_v<T>>{});
  } else {
    return {};
  }
}

}  // namespace detail

/// The default codec, for numbers, enums, standard containers, tuples and aggregates.
template <class T>
struct Codec {
  static_assert(
      !std::is_pointer_v<T> && !std::is_member_pointer_v<T> &&
          !requires { typename T::element_type; },
      "rlrun: a pointer or a span means nothing in another process; pass the value, a Ref or a "
      "Buffer");
  static_assert(!std::ranges::view<T>,
                "rlrun: a view means nothing in another process; pass a container or a Buffer");
  static_assert(!std::is_array_v<T>,
                "rlrun: a C array cannot travel; use std::array or std::vector");
  static_assert(detail::Scalar<T> || detail::Container<T> || detail::TupleLike<T> ||
                    std::is_aggregate_v<T> || std::is_pointer_v<T> || std::ranges::view<T>,
                "rlrun: this type is not an aggregate or a standard container; specialise "
                "rlrun::Codec for it");

  static void write(Writer& to, const T& value) {
    if constexpr (detail::Scalar<T>) {
      to.write_bytes(std::as_bytes(std::span(&value, 1)));
    } else if constexpr (detail::Container<T>) {
      to.write<std::uint64_t>(std::ranges::size(value));
      if constexpr (detail::Block<T>) {
        to.write_bytes(std::as_bytes(std::span(value)));
      } else {
        to.write_elements<typename T::value_type>(value);
      }
    } else if constexpr (detail::TupleLike<T>) {
      std::apply([&](const auto&... elements) { (to.write(elements), ...); }, value);
    } else if constexpr (std::is_aggregate_v<T>) {
      static_assert(!detail::HasBase<T>,
                    "rlrun: an aggregate with a base class cannot travel; make the base a member, "
                    "or specialise rlrun::Codec");
      boost::pfr::for_each_field(value, [&](const auto& field) { to.write(field); });
    }
  }

  static T read(Reader& from) {
    if constexpr (std::is_same_v<T, bool>) {
      return from.read<std::uint8_t>() != 0;
    } else if constexpr (detail::Scalar<T>) {
      T value{};
      std::memcpy(&value, from.read_bytes(sizeof value).data(), sizeof value);
      return value;
    } else if constexpr (detail::Container<T>) {
      return read_container(from);
    } else if constexpr (detail::TupleLike<T>) {
      return detail::read_elements<T, std::tuple_element>(
          from, std::make_index_sequence<std::tuple_size_v<T>>{});
    } else if constexpr (std::is_aggregate_v<T>) {
      return detail::read_elements<T, boost::pfr::tuple_element>(
          from, std::make_index_sequence<boost::pfr::tuple_size_v<T>>{});
    }
  }

  static detail::TypeSchema type_schema() { return detail::plain_schema<T>(); }

 private:
  static T read_container(Reader& from) {
    using Element = T::value_type;
    T all;
    if constexpr (detail::Block<T>) {
      all.resize(from.read_count(sizeof(Element)));
      const auto bytes = from.read_bytes(all.size() * sizeof(Element));
      if (!bytes.empty()) std::memcpy(all.data(), bytes.data(), bytes.size());
    } else {
      from.read_elements<Element>([&](Element&& element) {
        if constexpr (requires { all.push_back(std::move(element)); }) {
          all.push_back(std::move(element));
        } else {
          all.insert(all.end(), std::move(element));
        }
      });
    }
    return all;
  }
};

/// The codec for `std::array`. It is separate from that of tuples, so that a long array does not
/// expand into a long parameter pack.
template <class T, std::size_t N>
  requires std::is_default_constructible_v<T>
struct Codec<std::array<T, N>> {
  static void write(Writer& to, const std::array<T, N>& all) {
    for (const T& element : all) to.write(element);
  }
  static std::array<T, N> read(Reader& from) {
    std::array<T, N> all{};
    for (T& element : all) element = from.read<T>();
    return all;
  }
  static detail::TypeSchema type_schema() {
    return detail::schema_with<T>(detail::TypeSchema::Kind::array, N);
  }
};

template <class T>
struct Codec<std::optional<T>> {
  static void write(Writer& to, const std::optional<T>& value) {
    to.write(value.has_value());
    if (value) to.write(*value);
  }
  static std::optional<T> read(Reader& from) {
    if (!from.read<bool>()) return std::nullopt;
    return std::optional<T>(std::in_place, from.read<T>());
  }
  static detail::TypeSchema type_schema() {
    return detail::schema_with<T>(detail::TypeSchema::Kind::optional);
  }
};

template <class... T>
struct Codec<std::variant<T...>> {
  using Variant = std::variant<T...>;

  static void write(Writer& to, const Variant& value) {
    to.write(static_cast<std::uint32_t>(value.index()));
    std::visit([&](const auto& held) { to.write(held); }, value);
  }
  static Variant read(Reader& from) { return read_from<0>(from, from.read<std::uint32_t>()); }
  static detail::TypeSchema type_schema() {
    return detail::schema_with<T...>(detail::TypeSchema::Kind::variant);
  }

 private:
  template <std::size_t I>
  static Variant read_from(Reader& from, std::size_t index) {
    if constexpr (I == sizeof...(T)) {
      throw Error("a variant has an alternative that this program does not know");
    } else {
      if (index != I) return read_from<I + 1>(from, index);
      return Variant(std::in_place_index<I>, from.read<std::variant_alternative_t<I, Variant>>());
    }
  }
};

template <class Count, class Unit>
struct Codec<std::chrono::duration<Count, Unit>> {
  using Time = std::chrono::duration<Count, Unit>;
  using Encoded = Count;
  static void write(Writer& to, const Time& time) { to.write(time.count()); }
  static Time read(Reader& from) { return Time(from.read<Count>()); }
};

template <>
struct Codec<std::filesystem::path> {
  using Encoded = std::string;
  static void write(Writer& to, const std::filesystem::path& path) { to.write(path.native()); }
  static std::filesystem::path read(Reader& from) { return from.read<std::string>(); }
};

}  // namespace rlrun
