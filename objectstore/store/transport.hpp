// How the chunks of objects get from one node's store to another's.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>

#include "base/ids.hpp"
#include "objectstore/store/segment_pool.hpp"

namespace rlrun::objectstore {

/// Bytes of an object, which stay as they are for as long as `owner` is held.
struct Piece {
  std::span<const std::byte> bytes;
  std::shared_ptr<const void> owner;
};

/// It promises no delivery: the receiver asks for each chunk, and keeps the deadlines.
class Transport {
 public:
  /// May run on any thread.
  using OnChunk = std::function<void(std::size_t offset)>;

  virtual ~Transport() = default;

  /// For people.
  [[nodiscard]] virtual std::string name() const = 0;
  /// For another node's `open`.
  [[nodiscard]] virtual std::string address() const = 0;

  /// A receiver is known by the link on which it asks.
  virtual void open(LinkId receiver, std::string address) = 0;
  virtual void send(LinkId receiver, TransferId transfer, std::size_t offset, Piece piece) = 0;
  virtual void close(LinkId receiver) = 0;

  virtual void expect(TransferId transfer, SegmentPtr into, OnChunk on_chunk) = 0;
  /// A chunk that is under way may still land; the segment is held until then.
  virtual void abandon(TransferId transfer) = 0;
};

}  // namespace rlrun::objectstore
