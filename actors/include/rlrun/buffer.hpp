// Byte buffers in shared memory, which all processes on a node can read without copying.
#pragma once

#include <rlrun/ref.hpp>

namespace rlrun {
namespace detail {
struct UnsealedObject;
}

/// A writable, copy-on-write view of a `Buffer`. A page is copied when it is first written, and no
/// one else sees the change.
class PrivateView {
 public:
  [[nodiscard]] std::span<std::byte> bytes() const { return bytes_; }

 private:
  friend class Buffer;

  std::shared_ptr<const void> owner_;
  std::span<std::byte> bytes_;
};

/// A read-only view of bytes in the object store. The bytes stay valid while the view exists.
/// Passing a view to a remote call does not copy the bytes.
class Buffer {
 public:
  [[nodiscard]] std::span<const std::byte> bytes() const { return bytes_; }
  [[nodiscard]] PrivateView private_view() const;

 private:
  friend Codec<Buffer>;

  detail::FuturePtr content_;
  std::shared_ptr<const void> view_;
  std::span<const std::byte> bytes_;
};

template <>
struct Codec<Buffer> {
  static void write(Writer& to, const Buffer& buffer);
  static Buffer read(Reader& from);
  static detail::TypeSchema type_schema() { return {detail::TypeSchema::Kind::buffer}; }
};

/// A new object in the object store, which the caller fills in place and then seals to make it
/// immutable. If it is destroyed before it is sealed, its memory is freed.
class MutableBuffer {
 public:
  MutableBuffer(MutableBuffer&&) noexcept;
  MutableBuffer& operator=(MutableBuffer&&) noexcept;
  ~MutableBuffer();

  [[nodiscard]] std::span<std::byte> bytes();
  /// Makes the object immutable and returns a ref to it. This invalidates the span from `bytes`.
  [[nodiscard]] Ref<Buffer> seal() &&;

 private:
  friend MutableBuffer allocate(std::size_t size);
  explicit MutableBuffer(std::size_t size);

  std::unique_ptr<detail::UnsealedObject> unsealed_;
};

/// Allocates an object of `size` bytes, which are not zeroed. Throws `StoreFull` if this node's
/// object store cannot make room.
[[nodiscard]] MutableBuffer allocate(std::size_t size);

/// Copies `bytes` into a new object. Several threads share a large copy.
[[nodiscard]] Ref<Buffer> put_bytes(std::span<const std::byte> bytes);

}  // namespace rlrun
