// The objects that one node has, in memory or on disk.
//
// 1. A pinned object stays in its segment.
// 2. To make room it drops spare copies, then spills primary ones, each least recently used first,
//    and then throws `StoreFull` (O3). A primary copy goes only by `free`.
#pragma once

#include <functional>
#include <list>
#include <map>
#include <optional>
#include <unordered_map>

#include "base/ids.hpp"
#include "objectstore/store/segment_pool.hpp"
#include "objectstore/store/spill_file.hpp"
#include "objectstore/store/transport.hpp"

namespace rlrun::objectstore {

struct LocalStoreSpec {
  std::string hostname;
  SegmentPool::Limits limits;
  std::filesystem::path spill_folder;
};

class LocalObjectStore {
 public:
  enum class Copy { primary, spare };

  /// `on_dropped` hears of each spare copy that made room.
  LocalObjectStore(const LocalStoreSpec& spec, std::function<void(ObjectId)> on_dropped);

  /// The new object is empty, and pinned once.
  SegmentPtr create(ObjectId id, std::size_t size, Copy copy);
  /// The first `bytes` are written. With all of them, the object is whole.
  void fill(ObjectId id, std::size_t bytes);
  void seal(ObjectId id) { fill(id, objects_.at(id).size); }

  /// Brings it back from disk if need be.
  SegmentPtr pin(ObjectId id);
  /// An object that is not whole goes with its last pin.
  void unpin(ObjectId id);
  /// These two do nothing if it is not here. A freed object goes with its last pin.
  void promote(ObjectId id);
  void free(ObjectId id);

  [[nodiscard]] bool has(ObjectId id) const { return objects_.contains(id); }
  [[nodiscard]] bool has_whole(ObjectId id) const;
  /// The sizes of the objects that are whole, and not freed.
  [[nodiscard]] std::map<ObjectId, std::size_t> inventory() const;
  /// Up to `most` bytes from `offset`, or nothing if they are not written yet. Needs no room.
  std::optional<Piece> piece(ObjectId id, std::size_t offset, std::size_t most);

  [[nodiscard]] std::size_t count() const { return objects_.size(); }
  [[nodiscard]] std::size_t stored_bytes() const { return stored_bytes_; }
  SegmentPool& pool() { return pool_; }

 private:
  using Queue = std::list<ObjectId>;

  struct Object {
    std::size_t size = 0;
    Copy copy = Copy::primary;
    SegmentPtr segment{};
    /// Its offset on disk, which it keeps when it comes back: it never changes.
    std::optional<std::size_t> spilled{};
    std::size_t filled = 0;
    std::size_t pins = 1;
    bool freed = false;
    Queue::iterator place{};  ///< While it is in memory without a pin.
  };

  Queue& queue_of(const Object& object);
  void enqueue(ObjectId id, Object& object);
  void dequeue(const Object& object);
  void erase(ObjectId id);

  SegmentPtr make_room(std::size_t size);
  void evict();
  [[noreturn]] void refuse(std::size_t size, const std::string& why) const;

  std::string hostname_;
  SegmentPool pool_;
  SpillFile disk_;
  std::function<void(ObjectId)> on_dropped_;
  std::unordered_map<ObjectId, Object> objects_;
  std::size_t stored_bytes_ = 0;

  /// What may leave memory, in the order of what that costs.
  Queue spares_, on_disk_too_, primaries_;
  std::size_t evictable_bytes_ = 0;
};

}  // namespace rlrun::objectstore
