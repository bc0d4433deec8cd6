#include "runtime/wire/frame.hpp"

#include <kj/debug.h>

#include <bit>
#include <cstring>

namespace rlrun::wire {
namespace {

static_assert(std::endian::native == std::endian::little);

kj::ArrayPtr<const capnp::word> words_of(std::span<const std::byte> bytes) {
  return {reinterpret_cast<const capnp::word*>(bytes.data()), bytes.size() / sizeof(capnp::word)};
}

}  // namespace

std::span<const std::byte> FrameBuilder::finish() {
  const auto segments = builder_.getSegmentsForOutput();
  if (segments.size() > 1) {
    flattened_ = capnp::messageToFlatArray(segments);
    return std::as_bytes(std::span(flattened_.begin(), flattened_.size()));
  }
  const std::array<std::uint32_t, 2> table{0, static_cast<std::uint32_t>(segments[0].size())};
  std::memcpy(static_cast<void*>(scratch_.data()), table.data(), sizeof table);
  return std::as_bytes(std::span(scratch_).first(1 + segments[0].size()));
}

capnp::Orphan<capnp::Data> FrameBuilder::refer_to(std::span<const std::byte> bytes) {
  return builder_.getOrphanage().referenceExternalData(
      {reinterpret_cast<const capnp::byte*>(bytes.data()), bytes.size()});
}

std::span<const std::byte> FrameBuilder::finish_before(std::span<const std::byte> bytes) {
  const auto segments = builder_.getSegmentsForOutput();
  KJ_ASSERT(segments.size() == 2 && segments[1].asBytes().size() == bytes.size());
  const std::array<std::uint32_t, 4> table{1, static_cast<std::uint32_t>(segments[0].size()),
                                           static_cast<std::uint32_t>(segments[1].size()), 0};
  flattened_ = kj::heapArray<capnp::word>(2 + segments[0].size());
  std::memcpy(static_cast<void*>(flattened_.begin()), table.data(), sizeof table);
  std::memcpy(static_cast<void*>(flattened_.begin() + 2), segments[0].begin(),
              segments[0].asBytes().size());
  return std::as_bytes(std::span(flattened_.begin(), flattened_.size()));
}

std::size_t frame_length(std::span<const std::byte> prefix) {
  return capnp::expectedSizeInWordsFromPrefix(words_of(prefix)) * sizeof(capnp::word);
}

FrameReader::FrameReader(std::span<const std::byte> frame)
    // The traversal limit is high enough for a handler to read each field several times, and still
    // stops a malformed message whose pointers form a cycle. Refs may be nested `kMaxNesting` deep,
    // and each ref adds at most three Cap'n Proto levels, which gives the nesting limit.
    : reader_(words_of(frame), {.traversalLimitInWords = 1024 + frame.size() * 2,
                                .nestingLimit = 3 * kMaxNesting + 8}) {}

}  // namespace rlrun::wire
