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

/// Counts one container while it is written or read. A type that contains itself could otherwise
/// overflow the stack.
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

/// How a `T` travels. For a type that <rlrun/codec.hpp> does not cover, specialise it:
///
///     template <> struct rlrun::Codec<Angle> {
///       using Encoded = double;  // Optional: for `rlrun call`, a type with the same bytes.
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
  /// Each takes at least a byte, so that no count can ask for more than the bytes could hold.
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

  /// All that is left, which must be exactly one `T`.
  template <class T>
  T read_all() {
    T value = read<T>();
    expect_end();
    return value;
  }
  void expect_end() const {
    if (!rest_.empty()) throw_left_over();
  }

  /// For rlrun's own codecs.
  detail::FuturePtr read_ref();
  /// A reader for the value behind the next ref, which must have settled.
  Reader follow_ref();
  /// A count, and then what `write_elements` wrote.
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
