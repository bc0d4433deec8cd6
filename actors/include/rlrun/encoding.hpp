// The bytes of a value on its way to another process.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace rlrun {

namespace refs {
class Future;
struct Value;
}  // namespace refs

namespace detail {
using FuturePtr = std::shared_ptr<refs::Future>;
struct Access;
}  // namespace detail

/// How a `T` travels. For a type that <rlrun/codec.hpp> does not cover, specialise it:
///
///     template <> struct rlrun::Codec<Angle> {
///       static void write(Writer& to, const Angle& angle) { to.write(angle.radians()); }
///       static Angle read(Reader& from) { return Angle(from.read<double>()); }
///     };
template <class T>
struct Codec;

class Writer {
 public:
  template <class T>
  void write(const T& value) {
    Codec<T>::write(*this, value);
  }
  void write_bytes(std::span<const std::byte> bytes) {
    bytes_.append(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  }
  /// Copies `bytes` straight into the store. The other side reads a `Buffer`.
  void write_as_buffer(std::span<const std::byte> bytes);

  /// For rlrun's own codecs. The failure of a `needed` ref fails the call that it is in.
  void write_ref(detail::FuturePtr ref, bool needed = false);

 private:
  friend detail::Access;

  std::string bytes_;
  std::vector<detail::FuturePtr> refs_;
  std::vector<std::uint32_t> needed_;
  std::size_t stored_ = 0;
};

/// Reading past the end throws.
class Reader {
 public:
  template <class T>
  T read() {
    return Codec<T>::read(*this);
  }
  /// Valid for as long as the reader, and not aligned.
  std::span<const std::byte> read_bytes(std::size_t count) {
    if (count > rest_.size()) throw_cut_short();
    const auto bytes = rest_.first(count);
    rest_ = rest_.subspan(count);
    return bytes;
  }
  /// A count of things of which each takes at least `each` of the bytes that are left.
  std::size_t read_count(std::size_t each);

  /// For rlrun's own codecs.
  detail::FuturePtr read_ref();
  /// A reader for the value behind the next ref, which must have settled.
  Reader follow_ref();

 private:
  friend detail::Access;

  Reader() = default;
  [[noreturn]] static void throw_cut_short();

  std::span<const std::byte> rest_;
  const refs::Value* value_ = nullptr;
  std::shared_ptr<const void> view_;
  std::chrono::steady_clock::time_point deadline_;
};

}  // namespace rlrun
