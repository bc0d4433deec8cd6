#include "objectstore/store/local_object_store.hpp"

#include <rlrun/errors.hpp>

#include <fmt/format.h>

#include <vector>

#include "base/text.hpp"

namespace rlrun::objectstore {

LocalObjectStore::LocalObjectStore(const LocalStoreSpec& spec, Hooks hooks)
    : hostname_(spec.hostname),
      pool_(spec.limits),
      disk_(spec.spill_folder),
      hooks_(std::move(hooks)) {}

SegmentPtr LocalObjectStore::create(ObjectId id, std::size_t size, Copy copy) {
  if (size == 0 || has(id)) throw Error("an object is empty, or was made twice");
  SegmentPtr segment = make_room(size);
  if (!segment) return nullptr;
  objects_.emplace(id, Object{size, copy, segment});
  stored_bytes_ += size;
  if (pool_.should_prepare_another()) prepare_ahead(size);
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
  if (!object.read_error.empty()) throw Error(object.read_error);
  if (!object.segment) {
    // Only a read from the disk pins an object that has no segment.
    if (object.pins > 0) return nullptr;
    if (SegmentPtr segment = make_room(object.size)) restore(id, std::move(segment));
    return nullptr;
  }
  if (object.pins == 0) dequeue(object);
  ++object.pins;
  return object.segment;
}

void LocalObjectStore::unpin(ObjectId id) {
  Object& object = objects_.at(id);
  if (--object.pins > 0) return;
  if (object.freed || object.filled < object.size) return erase(id);
  if (object.segment) enqueue(id, object);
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
  return Piece{object.segment->bytes().subspan(offset, length), object.segment};
}

void LocalObjectStore::read_piece(ObjectId id, std::size_t offset, std::size_t most,
                                  std::function<void(std::variant<Piece, std::string>)> done) {
  const Object& object = objects_.at(id);
  if (offset >= object.size) throw Error("a chunk lies outside its object");
  const auto copy = std::make_shared<std::vector<std::byte>>(std::min(most, object.size - offset));
  ++pieces_being_read_;
  attempt(
      hooks_.reader,
      [this, copy, at = object.spilled.value_or(0) + offset] { disk_.read(at, *copy); },
      [this, copy, done = std::move(done)](const std::string& error) {
        --pieces_being_read_;
        error.empty() ? done(Piece{*copy, copy}) : done(error);
      });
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
  if (!object.spilled) return;
  const Action release = [this, at = *object.spilled, size = object.size] {
    hooks_.helper([this, at, size] { disk_.erase(at, size); }, [] {});
  };
  // The range must not be reused while a piece of it is being read.
  pieces_being_read_ > 0 ? hooks_.reader([] {}, release) : release();
}

SegmentPtr LocalObjectStore::make_room(std::size_t size) {
  const std::size_t capacity = pool_.limits().bytes;
  if (size > capacity) {
    refuse(size,
           fmt::format("it holds {} in all; see --object-store-memory", format_bytes(capacity)));
  }
  // A segment that is being prepared will soon serve this request, or else make way for it.
  if (preparing_ > 0 &&
      (!pool_.has_room(size) || (2 * size > preparing_ && !pool_.has_idle(size)))) {
    return nullptr;
  }
  const std::size_t in_use = pool_.taken().bytes - evictable_bytes_ - spilling_.bytes;
  if (size > capacity - in_use) {
    refuse(size, fmt::format("{} of its {} are being read or written; see --object-store-memory",
                             format_bytes(in_use), format_bytes(capacity)));
  }
  do {
    if (SegmentPtr segment = pool_.take(size)) return segment;
  } while (evict());
  if (!spill_error_.empty()) refuse(size, spill_error_);
  while (!primaries_.empty() &&
         (spilling_.segments == 0 || size > capacity - pool_.taken().bytes + spilling_.bytes)) {
    spill(primaries_.front());
  }
  if (spilling_.segments > 0) return nullptr;
  if (pool_.taken().segments < pool_.limits().segments) {
    refuse(size, "the system refuses the memory; see `ulimit -f` and the job's memory");
  }
  refuse(size,
         fmt::format("{} objects are being read or written, which is all that `ulimit -n` allows",
                     pool_.taken().segments));
}

bool LocalObjectStore::evict() {
  if (!spares_.empty()) {
    const ObjectId id = spares_.front();
    free(id);
    hooks_.on_dropped(id);
    return true;
  }
  if (on_disk_too_.empty()) return false;
  Object& object = objects_.at(on_disk_too_.front());
  dequeue(object);
  pool_.give_back(std::move(object.segment));
  return true;
}

void LocalObjectStore::spill(ObjectId id) {
  // The mapping may fail, so it comes before the pin.
  const std::span<const std::byte> bytes = objects_.at(id).segment->bytes();
  pin(id);
  spilling_.bytes += bytes.size();
  ++spilling_.segments;
  const auto offset = std::make_shared<std::size_t>();
  attempt(
      hooks_.helper, [this, bytes, offset] { *offset = disk_.write(bytes); },
      [this, id, offset](const std::string& error) {
        Object& object = objects_.at(id);
        spilling_.bytes -= object.size;
        --spilling_.segments;
        if (error.empty()) object.spilled = *offset;
        unpin(id);
        spill_error_ = error;
        hooks_.on_progress();
        spill_error_.clear();
      });
}

void LocalObjectStore::restore(ObjectId id, SegmentPtr segment) {
  Object& spilled = objects_.at(id);
  ++spilled.pins;
  const auto into = std::make_shared<SegmentPtr>(std::move(segment));
  attempt(
      hooks_.helper,
      [this, into, at = spilled.spilled.value_or(0)] { disk_.read(at, (*into)->bytes()); },
      [this, id, into](const std::string& error) {
        Object& object = objects_.at(id);
        object.read_error = error;
        if (error.empty()) object.segment = std::move(*into);
        if (!error.empty()) pool_.give_back(std::move(*into));
        // The object is still pinned, so those who wait for it get it before it is evicted.
        hooks_.on_progress();
        object.read_error.clear();
        unpin(id);
      });
}

void LocalObjectStore::prepare_ahead(std::size_t size) {
  if (preparing_ > 0) return;
  const auto segment = std::make_shared<SegmentPtr>(pool_.take_empty(size));
  if (!*segment) return;
  preparing_ = size;
  // Nobody has asked for this segment, so a failure is no error. The pool then drops it.
  attempt(
      hooks_.helper, [segment, size] { std::ignore = (*segment)->resize(size); },
      [this, segment](const std::string& /*error*/) {
        pool_.give_back(std::move(*segment), std::exchange(preparing_, 0));
        hooks_.on_progress();
      });
}

void LocalObjectStore::attempt(const Thread& thread, Action work,
                               std::function<void(const std::string&)> done) {
  const auto error = std::make_shared<std::string>();
  thread(
      [error, work = std::move(work)] {
        try {
          work();
        } catch (const Error& thrown) {
          *error = thrown.what();
        }
      },
      [error, done = std::move(done)] { done(*error); });
}

void LocalObjectStore::refuse(std::size_t size, const std::string& why) const {
  throw StoreFull(fmt::format("the object store of {} has no room for {}: {}", hostname_,
                              format_bytes(size), why));
}

}  // namespace rlrun::objectstore
