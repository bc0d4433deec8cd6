// Messages as bytes, in Cap'n Proto's standard stream framing.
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
/// A call or a result, with all the small values that its refs stand for.
inline constexpr std::size_t kMaxCallBytes = std::size_t{256} << 20U;
inline constexpr std::size_t kMaxFrameBytes = kMaxCallBytes + kMaxControlBytes;
inline constexpr int kMaxNesting = 64;

using Reader = Message::Reader;
using Builder = Message::Builder;

/// Builds one frame. A small one needs no allocation and no copy.
class FrameBuilder {
 public:
  FrameBuilder() : builder_(kj::arrayPtr(scratch_.data() + 1, scratch_.size() - 1)) {}

  template <class Root = Message>
  typename Root::Builder root() {
    return builder_.initRoot<Root>();
  }
  /// Valid for as long as the builder.
  std::span<const std::byte> finish();

  /// For a small message with one large field. `bytes`, which are whole and aligned words, become a
  /// segment of their own without a copy. The frame is then `finish_before(bytes)`, and `bytes`.
  capnp::Orphan<capnp::Data> refer_to(std::span<const std::byte> bytes);
  std::span<const std::byte> finish_before(std::span<const std::byte> bytes);

 private:
  std::array<capnp::word, 64> scratch_{};  ///< The segment table, then the first segment.
  capnp::MallocMessageBuilder builder_;
  kj::Array<capnp::word> flattened_;
};

/// A lower bound on the length of the frame that starts with `prefix`. It is exact once `prefix`
/// is that long. Like all frames, `prefix` must be aligned to eight bytes.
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

/// A checked copy of a message or of a part of one, which outlives its frame.
template <class T>
using Kept = std::shared_ptr<const typename T::Reader>;

template <class Part>
std::shared_ptr<const Part> keep(Part part) {
  const auto owner = std::make_shared<kj::Own<Part>>(capnp::clone(Part(part)));
  return {owner, owner->get()};
}

/// A message, or a part of one, that `fill` makes.
template <class T, class Fill>
Kept<T> build(Fill&& fill) {
  FrameBuilder frame;
  auto root = frame.root<T>();
  std::forward<Fill>(fill)(root);
  return keep(root.asReader());
}

}  // namespace rlrun::wire
