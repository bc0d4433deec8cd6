#pragma once

#include <list>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "runtime/link/stream.hpp"

namespace rlrun::link {

/// Sends and receives framed messages over a byte stream, with a buffer for each direction. Its
/// functions throw `Broken` if the connection fails.
class FramedStream {
 public:
  explicit FramedStream(std::unique_ptr<Stream> stream) : stream_(std::move(stream)) {}

  [[nodiscard]] Stream& stream() const { return *stream_; }

  /// Reads as much as fits in the buffer. Returns false if nothing was read.
  bool fill();
  /// Returns the next complete frame, if any; it is valid until `fill`. Throws `Broken` if the
  /// frame is longer than `limit`.
  std::optional<std::span<const std::byte>> next(std::size_t limit);

  /// Writes as much as the stream accepts now, and buffers the rest.
  void write(std::span<const std::byte> frame);
  /// Buffers the frame until `flush`.
  void queue(std::span<const std::byte> frame);
  void flush();
  [[nodiscard]] std::size_t unsent() const { return unsent_; }

 private:
  std::unique_ptr<Stream> stream_;
  std::vector<std::byte> in_;
  std::size_t begin_ = 0;
  std::size_t end_ = 0;
  /// The length in bytes of the partly received frame. Until the frame's header has arrived, this
  /// is only a lower bound.
  std::size_t wanted_ = 0;
  /// The frames that wait to be sent, in blocks that are freed as they go out. A single buffer
  /// would keep what has been sent, and hold all of it twice while it grows.
  std::list<std::vector<std::byte>> out_;
  /// How much of the first block has been sent.
  std::size_t sent_ = 0;
  std::size_t unsent_ = 0;
};

}  // namespace rlrun::link
