#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "runtime/link/stream.hpp"

namespace rlrun::link {

/// Whole frames over a stream, with a buffer each way. Its functions throw `Broken`.
class FramedStream {
 public:
  explicit FramedStream(std::unique_ptr<Stream> stream) : stream_(std::move(stream)) {}

  [[nodiscard]] Stream& stream() const { return *stream_; }

  /// Reads what fits in the buffer. False if nothing came.
  bool fill();
  /// The next frame that is whole, valid until `fill`. One longer than `limit` breaks the stream.
  std::optional<std::span<const std::byte>> next(std::size_t limit);

  /// Writes what the stream takes now, and keeps the rest.
  void write(std::span<const std::byte> frame);
  /// Keeps the frame for `flush`.
  void queue(std::span<const std::byte> frame);
  void flush();
  [[nodiscard]] std::size_t unsent() const { return out_.size() - sent_; }

 private:
  std::unique_ptr<Stream> stream_;
  std::vector<std::byte> in_;
  std::size_t begin_ = 0;
  std::size_t end_ = 0;
  std::size_t wanted_ = 0;  ///< The length, so far as known, of the frame at `begin_`.
  std::vector<std::byte> out_;
  std::size_t sent_ = 0;
};

}  // namespace rlrun::link
