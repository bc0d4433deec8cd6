// The client of this node's object store. Nothing here may be called with the loop's lock held.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>

#include "base/os/fd.hpp"
#include "objectstore/mapping/mapping.hpp"
#include "runtime/refs/future.hpp"

namespace rlrun::detail {

class Process;

/// A pin on a stored object: while the pin exists, the object stays in the same shared-memory
/// segment of the store. On a host that is not a node, the pin maps a local copy instead.
class Pin {
 public:
  Pin(Process& process, refs::HoldPtr hold, std::string path)
      : process_(process), hold_(std::move(hold)), path_(std::move(path)) {}

  Pin(const Pin&) = delete;
  ~Pin();

  [[nodiscard]] objectstore::Mapping map(objectstore::Mapping::Access access) const {
    return objectstore::Mapping::of_segment(path_, hold_->size, access);
  }

  [[nodiscard]] const std::string& path() const { return path_; }

  /// Makes this pin map a new, zero-filled memfd instead of the store's shared memory. A driver on
  /// a host outside the cluster keeps its local copy of the object in that memfd.
  void use_copy();

 private:
  Process& process_;
  refs::HoldPtr hold_;
  std::string path_;
  Fd copy_;
};

/// An object that is still being written. Its bytes are in the object store, unless it is small
/// enough to be sent inline in messages.
struct UnsealedObject {
  enum class Place { by_size, store };

  explicit UnsealedObject(std::size_t size, Place place = Place::by_size);
  [[nodiscard]] std::span<std::byte> bytes();
  void fill(std::span<const std::byte> from);
  refs::Value seal() &&;

 private:
  refs::Value value_;
  std::shared_ptr<const Pin> pin_;
  /// Declared after `pin_`, so that the object is unmapped before the store may move or free it.
  objectstore::Mapping mapping_;
};

/// Creates an immutable object from a copy of `bytes`, and returns the `Value` that represents it.
refs::Value copy_into_store(std::span<const std::byte> bytes,
                            UnsealedObject::Place place = UnsealedObject::Place::by_size);

/// A mapping of an object, with the pin that keeps it valid.
struct View {
  std::shared_ptr<const Pin> pin;
  objectstore::Mapping mapping;
};

/// Returns a read-only view of the object, which is fetched if this node has no copy. Concurrent
/// readers in this process share one view.
std::shared_ptr<const View> view_of(const refs::HoldPtr& object, TimePoint deadline);

}  // namespace rlrun::detail
