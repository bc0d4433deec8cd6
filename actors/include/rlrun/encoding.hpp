// Serialization: `Writer` encodes a value for another process, and `Reader` decodes it.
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

/// A guard that tracks the nesting depth of containers during encoding or decoding, and throws if
/// the depth exceeds the limit. A recursive type could otherwise overflow the stack.
class Level {
 public:
  static constexpr int kMax = 1024;

  explicit Level(int& depth) : depth_(depth) {
    if (depth_ == kMax) throw_too_deep();
    ++depth_;
  }
  Level(const Level&) = delete;
  ~Level() { --depth_; }

 private:
  [[noreturn]] static void throw_too_deep();

  int& depth_;
};
}  // namespace detail

/// The serializer of `T`. Specialise it for a type that <rlrun/codec.hpp> does not cover:
///
///     template <> struct rlrun::Codec<Angle> {
///       using Encoded = double;  // Optional: for `rlrun call`, a type with the same bytes.
///       static void write(Writer& to, const Angle& angle) { to.write(angle.radians()); }
///       static Angle read(Reader& from) { return Angle(from.read<double>()); }
///     };
template <class T>
struct Codec;

/// An encoder that collects the bytes of values, and the refs inside them.
class Writer {
 public:
  template <class T>
  void write(const T& value) {
    Codec<T>::write(*this, value);
  }
  void write_bytes(std::span<const std::byte> bytes) {
    bytes_.append(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  }
  /// Copies `bytes` straight into the object store. The receiver decodes them as a `Buffer`.
  void write_as_buffer(std::span<const std::byte> bytes);

  /// Writes an object ref as part of a call's arguments or another value. Only rlrun's own codecs
  /// use this. If `needed` is true, the ref is a dependency of the call: if it fails, so does the
  /// call.
  void write_ref(detail::FuturePtr ref, bool needed = false);
  /// Writes a container's elements. Each takes at least one byte, with padding if necessary. This
  /// lets a reader reject a corrupt element count that is larger than the remaining input.
  template <class Element>
  void write_elements(const auto& all) {
    const detail::Level level(depth_);
    for (const auto& element : all) {
      const std::size_t before = bytes_.size();
      write<Element>(element);
      if (bytes_.size() == before) bytes_.push_back(0);
    }
  }

 private:
  friend detail::Access;

  std::string bytes_;
  std::vector<detail::FuturePtr> refs_;
  std::vector<std::uint32_t> needed_;
  std::size_t stored_ = 0;
  int depth_ = 0;
};

/// A decoder of what a `Writer` wrote. Reading past the end throws.
class Reader {
 public:
  template <class T>
  T read() {
    return Codec<T>::read(*this);
  }
  /// Returns the next `count` bytes. They are not aligned, and are valid for as long as the reader.
  std::span<const std::byte> read_bytes(std::size_t count) {
    if (count > rest_.size()) throw_cut_short();
    const auto bytes = rest_.first(count);
    rest_ = rest_.subspan(count);
    return bytes;
  }
  /// Reads a container's element count. `each` is the minimum size of an element in bytes. Throws
  /// if the remaining input is too short for that many elements.
  std::size_t read_count(std::size_t each);

  /// Reads one `T`, and throws if any bytes are left after it.
  template <class T>
  T read_all() {
    T value = read<T>();
    expect_end();
    return value;
  }
  void expect_end() const {
    if (!rest_.empty()) throw_left_over();
  }

  /// Reads a ref; only rlrun's own codecs use this.
  detail::FuturePtr read_ref();
  /// Reads an object ref, and returns a reader for the value that it refers to. The ref must
  /// already have a value or an error.
  Reader follow_ref();
  /// Reads a container's element count and then its elements, and passes each element to `add`.
  template <class Element>
  void read_elements(const auto& add) {
    const detail::Level level(depth_);
    for (std::size_t left = read_count(1); left > 0; --left) {
      const std::size_t before = rest_.size();
      add(read<Element>());
      if (rest_.size() == before) read_bytes(1);
    }
  }

 private:
  friend detail::Access;

  Reader() = default;
  [[noreturn]] static void throw_cut_short();
  [[noreturn]] void throw_left_over() const;

  std::span<const std::byte> rest_;
  const refs::Value* value_ = nullptr;
  std::shared_ptr<const void> view_;
  std::chrono::steady_clock::time_point deadline_;
  int depth_ = 0;
};

}  // namespace rlrun
