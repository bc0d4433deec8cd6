// Serializes and parses messages, in Cap'n Proto's standard stream framing.
#pragma once

#include <capnp/message.h>
#include <capnp/serialize.h>

#include <array>
#include <cstddef>
#include <memory>
#include <span>

#include "runtime/wire/message.capnp.h"

namespace rlrun::wire {

inline constexpr std::size_t kMaxControlBytes = std::size_t{16} << 20U;
/// The size limit of a call or a result, including the inline values of all its refs.
inline constexpr std::size_t kMaxCallBytes = std::size_t{256} << 20U;
inline constexpr std::size_t kMaxFrameBytes = kMaxCallBytes + kMaxControlBytes;
inline constexpr int kMaxNesting = 64;

using Reader = Message::Reader;
using Builder = Message::Builder;

/// Builds one frame (a serialized message). A small frame needs no allocation and no copy.
class FrameBuilder {
 public:
  FrameBuilder() : builder_(kj::arrayPtr(scratch_.data() + 1, scratch_.size() - 1)) {}

  template <class Root = Message>
  typename Root::Builder root() {
    return builder_.initRoot<Root>();
  }
  /// Returns the serialized frame, which is valid for as long as the builder.
  std::span<const std::byte> finish();

  /// Adds a large field to a small message without copying it: `bytes` becomes a Cap'n Proto
  /// segment of its own, so it must consist of whole, aligned 8-byte words. To send the frame, send
  /// the result of `finish_before(bytes)` and then `bytes`.
  capnp::Orphan<capnp::Data> refer_to(std::span<const std::byte> bytes);
  std::span<const std::byte> finish_before(std::span<const std::byte> bytes);

 private:
  /// Inline storage for a small frame: one word for Cap'n Proto's segment table, then the first
  /// segment.
  std::array<capnp::word, 64> scratch_{};
  capnp::MallocMessageBuilder builder_;
  kj::Array<capnp::word> flattened_;
};

/// Returns the length of a serialized message, given its first bytes in `prefix`. If the result
/// exceeds the size of `prefix`, it is only a lower bound: read more and call again. `prefix` must
/// be aligned to eight bytes.
std::size_t frame_length(std::span<const std::byte> prefix);

/// Reads a frame in place. A malformed one throws kj::Exception, here or from any getter.
class FrameReader {
 public:
  explicit FrameReader(std::span<const std::byte> frame);

  template <class Root = Message>
  typename Root::Reader root() {
    return reader_.getRoot<Root>();
  }

 private:
  capnp::FlatArrayMessageReader reader_;
};

/// A validated, owning copy of a Cap'n Proto message, or of a struct inside one. It stays valid
/// after the buffer that it was read from is gone.
template <class T>
using Kept = std::shared_ptr<const typename T::Reader>;

template <class Part>
std::shared_ptr<const Part> keep(Part part) {
  const auto owner = std::make_shared<kj::Own<Part>>(capnp::clone(Part(part)));
  return {owner, owner->get()};
}

/// Builds a Cap'n Proto struct of type `T` with `fill`, and returns an owning copy of it.
template <class T, class Fill>
Kept<T> build(Fill&& fill) {
  FrameBuilder frame;
  auto root = frame.root<T>();
  std::forward<Fill>(fill)(root);
  return keep(root.asReader());
}

}  // namespace rlrun::wire
