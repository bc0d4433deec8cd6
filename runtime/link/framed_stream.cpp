#include "runtime/link/framed_stream.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "base/text.hpp"
#include "runtime/wire/frame.hpp"

namespace rlrun::link {
namespace {

constexpr std::size_t kFirstBufferBytes = 2048;
constexpr std::size_t kBusyBufferBytes = std::size_t{32} << 10U;
constexpr std::size_t kBlockBytes = std::size_t{256} << 10U;
constexpr std::size_t kKeptBufferBytes = std::size_t{4} << 20U;
/// The maximum number of unsent bytes that a connection may buffer before it is closed. Senders
/// limit their own bytes in flight, so this is only a backstop against a peer that has stopped
/// reading.
constexpr std::size_t kMaxUnsentBytes = std::size_t{1} << 30U;

}  // namespace

bool FramedStream::fill() {
  // If the last read filled the buffer, it is too small for this link's traffic, so grow it.
  const std::size_t usual = end_ == in_.size() ? std::min(2 * in_.size(), kBusyBufferBytes) : 0;
  if (begin_ > 0) {
    std::memmove(in_.data(), in_.data() + begin_, end_ - begin_);
    end_ -= std::exchange(begin_, 0);
  }
  if (end_ == 0 && in_.size() > kKeptBufferBytes) in_ = std::vector<std::byte>();
  in_.resize(std::max({in_.size(), kFirstBufferBytes, usual, wanted_}));
  const std::size_t count = stream_->read(std::span(in_).subspan(end_));
  end_ += count;
  return count > 0;
}

std::optional<std::span<const std::byte>> FramedStream::next(std::size_t limit) {
  const auto rest = std::span(in_).subspan(begin_, end_ - begin_);
  wanted_ = wire::frame_length(rest);
  if (wanted_ > limit) throw Broken("it sent a message longer than " + format_bytes(limit));
  if (wanted_ > rest.size()) return std::nullopt;
  begin_ += wanted_;
  return rest.first(std::exchange(wanted_, 0));
}

void FramedStream::write(std::span<const std::byte> frame) {
  if (unsent() > 0) {
    queue(frame);
    flush();
  } else if (const std::size_t count = stream_->write(frame); count < frame.size()) {
    queue(frame.subspan(count));
  }
}

void FramedStream::queue(std::span<const std::byte> frame) {
  if (unsent() + frame.size() > kMaxUnsentBytes) {
    throw Broken("it has left " + format_bytes(kMaxUnsentBytes) + " unread");
  }
  // A frame is never split, since a stream must be offered again all that it did not take.
  if (out_.empty() || (unsent_ > 0 && out_.back().size() + frame.size() > kBlockBytes)) {
    out_.emplace_back();
  }
  out_.back().insert(out_.back().end(), frame.begin(), frame.end());
  unsent_ += frame.size();
}

void FramedStream::flush() {
  stream_->flush();
  while (unsent_ > 0) {
    std::vector<std::byte>& block = out_.front();
    const std::size_t count = stream_->write(std::span(block).subspan(sent_));
    sent_ += count;
    unsent_ -= count;
    if (sent_ < block.size()) return;
    sent_ = 0;
    // The last block is kept, so that a busy link does not allocate for each batch.
    unsent_ == 0 && block.capacity() <= kKeptBufferBytes ? block.clear() : out_.pop_front();
  }
}

}  // namespace rlrun::link
