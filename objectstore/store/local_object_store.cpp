#include "objectstore/store/local_object_store.hpp"

#include <rlrun/errors.hpp>

#include <fmt/format.h>

#include <vector>

#include "base/text.hpp"

namespace rlrun::objectstore {

LocalObjectStore::LocalObjectStore(const LocalStoreSpec& spec,
                                   std::function<void(ObjectId)> on_dropped)
    : hostname_(spec.hostname),
      pool_(spec.limits),
      disk_(spec.spill_folder),
      on_dropped_(std::move(on_dropped)) {}

SegmentPtr LocalObjectStore::create(ObjectId id, std::size_t size, Copy copy) {
  if (size == 0 || has(id)) throw Error("an object is empty, or was made twice");
  SegmentPtr segment = make_room(size);
  objects_.emplace(id, Object{size, copy, segment});
  stored_bytes_ += size;
  return segment;
}

void LocalObjectStore::fill(ObjectId id, std::size_t bytes) { objects_.at(id).filled = bytes; }

bool LocalObjectStore::has_whole(ObjectId id) const {
  const auto found = objects_.find(id);
  return found != objects_.end() && found->second.filled == found->second.size;
}

std::map<ObjectId, std::size_t> LocalObjectStore::inventory() const {
  std::map<ObjectId, std::size_t> sizes;
  for (const auto& [id, object] : objects_) {
    if (object.filled == object.size && !object.freed) sizes.emplace(id, object.size);
  }
  return sizes;
}

SegmentPtr LocalObjectStore::pin(ObjectId id) {
  Object& object = objects_.at(id);
  if (object.segment) {
    if (object.pins == 0) dequeue(object);
  } else {
    SegmentPtr segment = make_room(object.size);
    try {
      disk_.read(object.spilled.value_or(0), segment->bytes());
    } catch (const Error&) {
      pool_.give_back(std::move(segment));
      throw;
    }
    object.segment = std::move(segment);
  }
  ++object.pins;
  return object.segment;
}

void LocalObjectStore::unpin(ObjectId id) {
  Object& object = objects_.at(id);
  if (--object.pins > 0) return;
  if (object.freed || object.filled < object.size) return erase(id);
  enqueue(id, object);
}

void LocalObjectStore::promote(ObjectId id) {
  const auto found = objects_.find(id);
  if (found == objects_.end() || found->second.copy == Copy::primary) return;
  Object& object = found->second;
  if (object.pins == 0) dequeue(object);
  object.copy = Copy::primary;
  if (object.pins == 0) enqueue(id, object);
}

void LocalObjectStore::free(ObjectId id) {
  const auto found = objects_.find(id);
  if (found == objects_.end()) return;
  Object& object = found->second;
  object.freed = true;
  if (object.pins > 0) return;
  if (object.segment) dequeue(object);
  erase(id);
}

std::optional<Piece> LocalObjectStore::piece(ObjectId id, std::size_t offset, std::size_t most) {
  const Object& object = objects_.at(id);
  if (offset >= object.size) throw Error("a chunk lies outside its object");
  const std::size_t length = std::min(most, object.size - offset);
  if (offset + length > object.filled) return std::nullopt;
  if (object.segment) return Piece{object.segment->bytes().subspan(offset, length), object.segment};
  const auto copy = std::make_shared<std::vector<std::byte>>(length);
  disk_.read(object.spilled.value_or(0) + offset, *copy);
  return Piece{*copy, copy};
}

LocalObjectStore::Queue& LocalObjectStore::queue_of(const Object& object) {
  if (object.copy == Copy::spare) return spares_;
  return object.spilled ? on_disk_too_ : primaries_;
}

void LocalObjectStore::enqueue(ObjectId id, Object& object) {
  Queue& queue = queue_of(object);
  object.place = queue.insert(queue.end(), id);
  evictable_bytes_ += object.size;
}

void LocalObjectStore::dequeue(const Object& object) {
  queue_of(object).erase(object.place);
  evictable_bytes_ -= object.size;
}

void LocalObjectStore::erase(ObjectId id) {
  const auto entry = objects_.extract(id);
  Object& object = entry.mapped();
  stored_bytes_ -= object.size;
  if (object.segment) pool_.give_back(std::move(object.segment));
  if (object.spilled) disk_.erase(*object.spilled, object.size);
}

SegmentPtr LocalObjectStore::make_room(std::size_t size) {
  const std::size_t capacity = pool_.limits().bytes;
  if (size > capacity) {
    refuse(size,
           fmt::format("it holds {} in all; see --object-store-memory", format_bytes(capacity)));
  }
  const std::size_t in_use = pool_.taken().bytes - evictable_bytes_;
  if (size > capacity - in_use) {
    refuse(size, fmt::format("{} of its {} are being read or written; see --object-store-memory",
                             format_bytes(in_use), format_bytes(capacity)));
  }
  for (;;) {
    if (SegmentPtr segment = pool_.take(size)) return segment;
    if (evictable_bytes_ == 0) break;
    try {
      evict();
    } catch (const Error& error) {
      refuse(size, error.what());
    }
  }
  if (pool_.taken().segments < pool_.limits().segments) {
    refuse(size, "the system refuses the memory; see `ulimit -f` and the job's memory");
  }
  refuse(size,
         fmt::format("{} objects are being read or written, which is all that `ulimit -n` allows",
                     pool_.taken().segments));
}

void LocalObjectStore::evict() {
  const ObjectId id = !spares_.empty()        ? spares_.front()
                      : !on_disk_too_.empty() ? on_disk_too_.front()
                                              : primaries_.front();
  Object& object = objects_.at(id);
  if (object.copy == Copy::spare) {
    free(id);
    return on_dropped_(id);
  }
  const std::size_t offset =
      object.spilled ? *object.spilled : disk_.write(object.segment->bytes());
  dequeue(object);
  object.spilled = offset;
  pool_.give_back(std::move(object.segment));
}

void LocalObjectStore::refuse(std::size_t size, const std::string& why) const {
  throw StoreFull(fmt::format("the object store of {} has no room for {}: {}", hostname_,
                              format_bytes(size), why));
}

}  // namespace rlrun::objectstore
