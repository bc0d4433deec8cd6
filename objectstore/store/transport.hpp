// How the chunks of objects get from one node's store to another's.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>

#include "base/ids.hpp"
#include "objectstore/store/segment_pool.hpp"

namespace rlrun::objectstore {

/// A range of an object's bytes, which stays valid and unchanged for as long as `owner` is held.
struct Piece {
  std::span<const std::byte> bytes;
  std::shared_ptr<const void> owner;
};

/// The interface for sending chunks between nodes. It does not guarantee delivery: the receiver
/// asks for each chunk, and enforces the deadlines.
class Transport {
 public:
  /// A callback for each chunk that has arrived. It may run on any thread.
  using OnChunk = std::function<void(std::size_t offset)>;

  virtual ~Transport() = default;

  /// Returns a human-readable name.
  [[nodiscard]] virtual std::string name() const = 0;
  /// Returns the address that another node passes to `open`.
  [[nodiscard]] virtual std::string address() const = 0;

  /// Connects to the node at `address`, in order to send it chunks. Later calls identify that node
  /// by `receiver`, the id of the connection over which it requests chunks.
  virtual void open(LinkId receiver, std::string address) = 0;
  virtual void send(LinkId receiver, TransferId transfer, std::size_t offset, Piece piece) = 0;
  virtual void close(LinkId receiver) = 0;

  /// Starts accepting the chunks of `transfer`, and writes them to `into`.
  virtual void expect(TransferId transfer, SegmentPtr into, OnChunk on_chunk) = 0;
  /// Stops accepting the chunks of `transfer`. A chunk that is in flight may still be written, so
  /// the transport keeps the segment alive until that write ends.
  virtual void abandon(TransferId transfer) = 0;
};

}  // namespace rlrun::objectstore
