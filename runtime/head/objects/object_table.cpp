#include "runtime/head/objects/object_table.hpp"

#include <fmt/format.h>

namespace rlrun::head {
namespace {

Failure lost(ObjectId id) {
  return {Failure::Kind::object_lost,
          fmt::format("object {:016x} is lost: no live node has a copy of it", raw(id))};
}

}  // namespace

void ObjectTable::open() {
  is_open_ = true;
  std::vector<ObjectId> unheld;
  for (const auto& [id, object] : objects_) {
    if (object.holders == 0) unheld.push_back(id);
    if (object.kept > 0) exposed_.insert(id);
  }
  for (const ObjectId id : unheld) free(id);
  secure_all();
}

ObjectTable::Object* ObjectTable::find(ObjectId id) {
  const auto found = objects_.find(id);
  return found == objects_.end() ? nullptr : &found->second;
}

bool ObjectTable::has_copy(ObjectId id, NodeId except) const {
  return has(id) && std::ranges::any_of(objects_.at(id).copies.whole(),
                                        [&](NodeId node) { return node != except; });
}

void ObjectTable::add(wire::Object::Reader object) {
  const ObjectId id{object.getId()};
  Object& entry = objects_[id];
  if (entry.home != NodeId{}) return;
  entry.size = object.getSize();
  entry.home = NodeId{object.getHome()};
  // Record the copy on the node that created the object first. That makes it the primary copy,
  // which is never evicted while the node lives.
  if (StoreClients::Store* store = stores_.find(entry.home); store != nullptr && entry.size > 0) {
    store->objects.insert(id);
    entry.copies.add(entry.home);
  }
}

void ObjectTable::release(ObjectId id) {
  if (--objects_.at(id).holders == 0 && is_open_) free(id);
}

void ObjectTable::free(ObjectId id) {
  const auto entry = objects_.extract(id);
  exposed_.erase(id);
  backups_.remove(id);
  for (const NodeId node : entry.mapped().copies.nodes()) {
    stores_.find(node)->objects.erase(id);
    stores_.tell(node, [&](wire::Builder message) { message.setFree(raw(id)); });
  }
  if (entry.mapped().size == 0) on_token_freed_(id);
}

void ObjectTable::keep(ObjectId id) {
  if (is_open_ && !has(id)) return;
  Object& object = objects_[id];
  ++object.holders;
  if (++object.kept == 1) secure(id);
}

void ObjectTable::let_go(ObjectId id) {
  Object* object = find(id);
  if (object == nullptr || object->kept == 0) return;
  if (--object->kept == 0) backups_.remove(id);
  release(id);
}

void ObjectTable::secure(ObjectId id, const Action& done) {
  exposed_.erase(id);
  const Object* object = find(id);
  if (object == nullptr || object->kept == 0) return done();
  if (!has_copy(id) && !backups_.has(id)) return done();
  const std::vector<NodeId>& whole = object->copies.whole();
  if (whole.size() > 1) {
    promote(whole[1], id);
    backups_.remove(id);
    return done();
  }
  const NodeId only = whole.empty() ? NodeId{} : whole[0];
  const NodeId target = stores_.other_than(only, raw(id));
  fetch(target, id, [=, this](wire::Reader answer) {
    if (!answer.isFailure()) {
      add_copy(target, id);
    } else if (target == NodeId{} || stores_.find(target) != nullptr) {
      const Object* same = find(id);
      if (same == nullptr) return done();
      exposed_.insert(id);
      const StoreClients::Store* store = stores_.find(only);
      if (store == nullptr || same->kept == 0 || !same->copies.has(only)) return done();
      return backups_.add(*store->info, id, same->size, done);
    }
    secure(id, done);
  });
}

void ObjectTable::secure_all() {
  for (const ObjectId id : std::set(exposed_)) secure(id);
}

void ObjectTable::locate(NodeId reader, const link::ReplyTo& reply_to,
                         wire::Locate::Reader locate) {
  const ObjectId id{locate.getObject()};
  Object* object = find(id);
  const auto source = object == nullptr ? std::nullopt
                                        : object->copies.choose_source(
                                              reader, wire::read_ids<NodeId>(locate.getAvoid()));
  if (!source && !backups_.has(id)) return reply_to.fail(links_, lost(id));
  stores_.find(reader)->objects.insert(id);
  reply_to.answer(links_, [&](wire::Builder message) {
    source ? message.setSource(*stores_.find(*source)->info)
           : backups_.describe(message.initSource());
  });
}

void ObjectTable::add_copy(NodeId node, ObjectId id) {
  Object* object = find(id);
  if (object == nullptr) {
    // Tell the node to free its copy of an unknown object. Skip that during recovery from a head
    // restart, when the object may just not have been reported yet.
    if (is_open_) stores_.tell(node, [&](wire::Builder message) { message.setFree(raw(id)); });
    return;
  }
  stores_.find(node)->objects.insert(id);
  if (object->copies.add(node) && node != object->home) promote(node, id);
}

void ObjectTable::drop_copy(NodeId node, ObjectId id) {
  Object* object = find(id);
  if (object == nullptr) return;
  if (StoreClients::Store* store = stores_.find(node)) store->objects.erase(id);
  const bool was_whole = object->copies.has(node);
  if (const auto heir = object->copies.remove(node)) promote(*heir, id);
  if (was_whole) secure(id);
}

void ObjectTable::reconcile(NodeId node, capnp::List<wire::Object>::Reader inventory) {
  std::unordered_set<ObjectId> missing = stores_.find(node)->objects;
  for (const auto listed : inventory) {
    const ObjectId id{listed.getId()};
    missing.erase(id);
    if (!is_open_ || has(id)) objects_[id].size = listed.getSize();
    add_copy(node, id);
    if (is_open_) secure(id);
  }
  for (const ObjectId id : missing) {
    // Remove the node from the locations of each object that its store did not report. Skip objects
    // that were created on this node, since the store may still be writing them.
    if (objects_.at(id).home != node) drop_copy(node, id);
  }
}

void ObjectTable::promote(NodeId node, ObjectId id) {
  stores_.tell(node, [&](wire::Builder message) { message.setPromote(raw(id)); });
}

void ObjectTable::broadcast(const link::ReplyTo& reply_to, wire::Broadcast::Reader broadcast) {
  // Reply to the broadcast request only after all nodes have finished fetching. That way, if one
  // node fails, the other nodes already have the objects when the caller sees the error.
  const auto failure = std::make_shared<std::optional<Failure>>();
  const Action one_less =
      countdown(std::size_t{broadcast.getObjects().size()} * broadcast.getNodes().size() + 1,
                [this, reply_to, failure] {
                  *failure ? reply_to.fail(links_, **failure) : reply_to.done(links_);
                });
  for (const std::uint64_t id : broadcast.getObjects()) {
    for (const std::uint64_t node : broadcast.getNodes()) {
      fetch(NodeId{node}, ObjectId{id}, [failure, one_less](wire::Reader answer) {
        if (answer.isFailure() && !*failure) *failure = wire::read(answer.getFailure());
        one_less();
      });
    }
  }
  one_less();
}

void ObjectTable::fetch(NodeId node, ObjectId id, StoreClients::Listener on_answer) {
  const Object* object = find(id);
  if (object == nullptr) return on_answer(*wire::failure_message(lost(id)));
  stores_.ask(
      node,
      [id, size = object->size](wire::Builder message) {
        message.initFetch().setId(raw(id));
        message.getFetch().setSize(size);
      },
      std::move(on_answer));
}

}  // namespace rlrun::head
