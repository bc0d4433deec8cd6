// Allocates the shared-memory segments in which a node's object store keeps its objects.
//
// 1. Every page of a segment is allocated before the segment is handed out, so no access can raise
//    SIGBUS.
// 2. A segment is reused only when no process maps its old object and no transfer is using it.
#pragma once

#include <list>
#include <memory>
#include <string>

#include "base/os/fd.hpp"
#include "objectstore/mapping/mapping.hpp"

namespace rlrun::objectstore {

/// One memfd, which holds one object.
class Segment {
 public:
  explicit Segment(Fd file) : file_(std::move(file)) {}

  [[nodiscard]] std::size_t size() const { return size_; }
  /// Returns the path at which other processes of this user can open the segment.
  [[nodiscard]] std::string path() const { return file_.path(); }
  /// Returns the segment's memory, which is mapped into this process on first use.
  std::span<std::byte> bytes();

  /// Resizes the segment and reserves its pages. Returns false if the system has no room.
  [[nodiscard]] bool resize(std::size_t size);
  [[nodiscard]] bool is_mapped_elsewhere() const;

  bool is_unused = true;  ///< Whether it has never held an object.

 private:
  Fd file_;
  std::size_t size_ = 0;
  Mapping mapping_;
};
using SegmentPtr = std::shared_ptr<Segment>;

/// An allocator of segments. It recycles them, because writing to existing pages is several times
/// faster than to fresh ones.
class SegmentPool {
 public:
  struct Limits {
    std::size_t bytes = 0;
    /// The maximum number of segments, each of which uses a file descriptor.
    std::size_t segments = 0;
  };

  explicit SegmentPool(Limits limits);

  /// Returns a segment of `size` bytes, or null if there is no room. A recycled one is not zeroed.
  SegmentPtr take(std::size_t size);
  [[nodiscard]] bool has_room(std::size_t size) const;
  [[nodiscard]] bool has_idle(std::size_t size) const { return find_idle(size) != idle_.end(); }
  /// Returns whether `take` has just had to make a large segment for the second time in a row, of a
  /// similar size, while no other is idle, and one more would leave half of the pool free.
  [[nodiscard]] bool should_prepare_another() const;
  /// Counts `size` bytes as taken, and returns a segment that the caller is to resize to them.
  SegmentPtr take_empty(std::size_t size);
  /// Releases a segment. It is kept for reuse, unless someone else still holds or maps it.
  void give_back(SegmentPtr segment);
  /// Releases a segment for which `take_empty` counted `counted` bytes. If it was not resized to
  /// them, it is dropped.
  void give_back(SegmentPtr segment, std::size_t counted);
  /// Frees the segments that have been idle since the previous call.
  void trim();

  [[nodiscard]] const Limits& limits() const { return limits_; }
  [[nodiscard]] const Limits& taken() const { return taken_; }
  [[nodiscard]] std::size_t idle_bytes() const { return idle_bytes_; }

 private:
  struct Idle {
    SegmentPtr segment;
    bool stale = false;
  };

  [[nodiscard]] std::list<Idle>::const_iterator find_idle(std::size_t size) const;
  SegmentPtr remove_idle(std::list<Idle>::const_iterator idle);

  Limits limits_;
  Limits taken_;
  std::list<Idle> idle_;  ///< The segments kept for reuse, oldest first.
  std::size_t idle_bytes_ = 0;
  std::size_t last_fresh_size_ = 0;
  bool is_growing_ = false;
};

}  // namespace rlrun::objectstore
