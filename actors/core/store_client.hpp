// This process as a client of its node's store. None of these may be called with the lock held.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>

#include "base/os/fd.hpp"
#include "objectstore/mapping/mapping.hpp"
#include "runtime/refs/future.hpp"

namespace rlrun::detail {

/// Keeps an object in one segment of the store. On a host that is no node, what it maps is a copy.
class Pin {
 public:
  Pin(refs::HoldPtr hold, std::string path) : hold_(std::move(hold)), path_(std::move(path)) {}

  Pin(const Pin&) = delete;
  ~Pin();

  [[nodiscard]] objectstore::Mapping map(objectstore::Mapping::Access access) const {
    return objectstore::Mapping::of_segment(path_, hold_->size, access);
  }

  /// From now on it maps blank memory of this process.
  void use_copy();

 private:
  refs::HoldPtr hold_;
  std::string path_;
  Fd copy_;
};

/// Bytes that are being written: in the store, or in the value itself if they are few.
struct UnsealedObject {
  enum class Place { by_size, store };

  explicit UnsealedObject(std::size_t size, Place place = Place::by_size);
  [[nodiscard]] std::span<std::byte> bytes();
  refs::Value seal() &&;

 private:
  refs::Value value_;
  std::shared_ptr<const Pin> pin_;
  objectstore::Mapping mapping_;  ///< After the pin, so that it goes first.
};

refs::Value copy_into_draft(std::span<const std::byte> bytes,
                            UnsealedObject::Place place = UnsealedObject::Place::by_size);

struct View {
  std::shared_ptr<const Pin> pin;
  objectstore::Mapping mapping;
};

/// Fetches the object if this node has no copy. All who read it at one time share one view.
std::shared_ptr<const View> view_of(const refs::HoldPtr& object, TimePoint deadline);

}  // namespace rlrun::detail
