#include "runtime/wire/frame.hpp"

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

std::size_t frame_length(std::span<const std::byte> prefix) {
  return capnp::expectedSizeInWordsFromPrefix(words_of(prefix)) * sizeof(capnp::word);
}

FrameReader::FrameReader(std::span<const std::byte> frame)
    // The traversal limit lets a handler read each part several times, and bounds pointer cycles.
    // A level of refs is three levels of Cap'n Proto at most.
    : reader_(words_of(frame), {.traversalLimitInWords = 1024 + frame.size() * 2,
                                .nestingLimit = 3 * kMaxNesting + 8}) {}

}  // namespace rlrun::wire
