// The objects that one node has, in memory or on disk.
//
// 1. An object is pinned while it is in use, and then stays in its shared-memory segment.
// 2. To make room, the store first drops spare (secondary) copies of objects, and then spills
//    primary copies to disk, each in LRU order. If that is not enough, it throws `StoreFull`
//    (guarantee O3). Only `free` deletes a primary copy.
// 3. A helper thread does the slow work: spilling, restoring, and the zeroing of pages in advance.
//    `create` and `pin` return null if they must wait for it. Call them again after `on_progress`.
// 4. A reader thread reads pieces of spilled objects for other nodes. Behind a long spill, those
//    nodes would take this one for unreachable.
#pragma once

#include <functional>
#include <list>
#include <map>
#include <optional>
#include <unordered_map>
#include <variant>

#include "base/clock.hpp"
#include "base/ids.hpp"
#include "objectstore/store/segment_pool.hpp"
#include "objectstore/store/spill_file.hpp"
#include "objectstore/store/transport.hpp"

namespace rlrun::objectstore {

/// The settings of a `LocalObjectStore`.
struct LocalStoreSpec {
  std::string hostname;
  SegmentPool::Limits limits;
  std::filesystem::path spill_folder;
};

/// One node's object store: objects in shared-memory segments, with eviction and spilling to disk.
class LocalObjectStore {
 public:
  /// The kind of an object's copy. On eviction, a `primary` copy is spilled to disk, and a `spare`
  /// copy is dropped.
  enum class Copy { primary, spare };

  /// Runs `work` on another thread, after all its earlier work, and then `done` on the store's.
  using Thread = std::function<void(Action work, Action done)>;

  /// How the store reaches its owner and its other threads.
  struct Hooks {
    Thread helper, reader;
    /// Called when background work has ended, so that requests which got null may be repeated.
    Action on_progress;
    /// Called for each spare copy that is evicted to make room.
    std::function<void(ObjectId)> on_dropped;
  };

  LocalObjectStore(const LocalStoreSpec& spec, Hooks hooks);

  /// Allocates an object that is not written yet, and returns its shared-memory segment. The object
  /// starts with one pin, which keeps it from being evicted.
  SegmentPtr create(ObjectId id, std::size_t size, Copy copy);
  /// Records that the first `bytes` bytes of the object have been written. The object is complete
  /// once this count reaches its size.
  void fill(ObjectId id, std::size_t bytes);
  void seal(ObjectId id) { fill(id, objects_.at(id).size); }

  /// Pins the object and returns its segment, restoring it from disk if it was spilled.
  SegmentPtr pin(ObjectId id);
  /// Releases a pin. An object that is not fully written is deleted when its last pin is released.
  void unpin(ObjectId id);
  /// Promotes a spare copy, which eviction may drop, to a primary copy, which eviction spills to
  /// disk. Does nothing if the object is not here.
  void promote(ObjectId id);
  /// Deletes the object once it has no pins. Does nothing if the object is not here.
  void free(ObjectId id);

  [[nodiscard]] bool has(ObjectId id) const { return objects_.contains(id); }
  [[nodiscard]] bool has_whole(ObjectId id) const;
  /// Returns the sizes of the objects that are fully written and not freed.
  [[nodiscard]] std::map<ObjectId, std::size_t> inventory() const;
  /// Returns up to `most` bytes at `offset` of an object in memory, or nothing if they are not
  /// written yet.
  std::optional<Piece> piece(ObjectId id, std::size_t offset, std::size_t most);
  [[nodiscard]] bool is_only_on_disk(ObjectId id) const { return !objects_.at(id).segment; }
  /// Reads up to `most` bytes at `offset` of a spilled object, without taking room in the store.
  /// `done` gets the piece or an error's text.
  void read_piece(ObjectId id, std::size_t offset, std::size_t most,
                  std::function<void(std::variant<Piece, std::string>)> done);

  [[nodiscard]] std::size_t count() const { return objects_.size(); }
  [[nodiscard]] std::size_t stored_bytes() const { return stored_bytes_; }
  SegmentPool& pool() { return pool_; }

 private:
  using Queue = std::list<ObjectId>;

  /// The state of one stored object.
  struct Object {
    std::size_t size = 0;
    Copy copy = Copy::primary;
    SegmentPtr segment{};
    /// The object's offset in the spill file, if it was spilled. The disk copy is kept after a
    /// restore, since objects are immutable.
    std::optional<std::size_t> spilled{};
    std::size_t filled = 0;
    std::size_t pins = 1;
    bool freed = false;
    /// Why the object could not be read back from the disk. It is set only during `on_progress`.
    std::string read_error{};
    /// The object's entry in an eviction queue, valid while it is in memory and unpinned.
    Queue::iterator place{};
  };

  Queue& queue_of(const Object& object);
  void enqueue(ObjectId id, Object& object);
  void dequeue(const Object& object);
  void erase(ObjectId id);

  SegmentPtr make_room(std::size_t size);
  /// Takes the least valuable object out of memory, if that needs no write to the disk.
  bool evict();
  void spill(ObjectId id);
  void restore(ObjectId id, SegmentPtr segment);
  void prepare_ahead(std::size_t size);
  /// Runs `work` on `thread`, and then passes the text of its error, if any, to `done`.
  static void attempt(const Thread& thread, Action work,
                      std::function<void(const std::string&)> done);
  [[noreturn]] void refuse(std::size_t size, const std::string& why) const;

  std::string hostname_;
  SegmentPool pool_;
  SpillFile disk_;  ///< Only the helper thread changes it.
  Hooks hooks_;
  std::unordered_map<ObjectId, Object> objects_;
  std::size_t stored_bytes_ = 0;

  /// The LRU eviction queues, from the cheapest to evict to the most expensive.
  Queue spares_, on_disk_too_, primaries_;
  std::size_t evictable_bytes_ = 0;
  SegmentPool::Limits spilling_;  ///< What is being written to the disk.
  std::string spill_error_;       ///< Why a spill has failed. It is set only during `on_progress`.
  std::size_t pieces_being_read_ = 0;
  std::size_t preparing_ = 0;  ///< The size of the segment that is being made ahead of need.
};

}  // namespace rlrun::objectstore
