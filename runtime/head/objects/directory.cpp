#include "runtime/head/objects/directory.hpp"

#include <algorithm>

#include "runtime/head/objects/directory_api.hpp"

namespace rlrun::head {
namespace {

NodeId node_of_store(ClientId client) { return NodeId{~raw(client)}; }

}  // namespace

Directory::Directory(Journal& journal, const Records& records, const Address& head)
    : io_(journal), object_table_(journal, stores_, head) {
  for (const auto& [id, record] : records.of(Kind::HOLDER)) on_record_.insert(ClientId{id});
  io_.declare(Kind::HOLDER, [this](std::uint64_t id, wire::Record::Builder record) {
    record.setHolder();
    return on_record_.contains(ClientId{id});
  });
  io_.accept(link::Target::directory, *this);
}

void Directory::on_message(LinkId link, wire::Reader message) {
  if (sessions_.is_stale(link)) return;
  if (message.isIntroduction()) return introduce(link, message.getIntroduction());
  const ClientId client = sessions_.behind(link);
  if (client == ClientId{}) return io_.close(link);
  if (!object_table_.is_open() && !can_answer(message)) {
    const auto kept = wire::keep(message);
    return postponed_.push_back({[this, kept] { return can_answer(*kept); },
                                 [this, link, kept] { on_message(link, *kept); }});
  }
  const link::ReplyTo reply_to{link, message.getRequest()};
  holders_.contains(client) ? on_holder_message(client, reply_to, message)
                            : on_store_message(node_of_store(client), reply_to, message);
}

void Directory::introduce(LinkId link, wire::Introduction::Reader introduction) {
  const ClientId client{introduction.getClient()};
  const auto holder = holders_.find(client);
  if (holder == holders_.end() && stores_.find(node_of_store(client)) == nullptr) {
    return sessions_.expel(link, kGoneClient);
  }
  if (!sessions_.admit(link, introduction)) return;
  if (holder == holders_.end()) {
    if (awaited_holders_.empty()) ask_for_inventory(node_of_store(client));
    return stores_.on_present(node_of_store(client));
  }
  if (on_record_.insert(client).second) io_.touch(Kind::HOLDER, client);
  restate(holder->second, introduction);
  stop_awaiting(client);
}

void Directory::restate(Held& held, wire::Introduction::Reader introduction) {
  Held released = held;
  for (const auto object : introduction.getRecorded()) {
    if (!object_table_.is_open()) object_table_.add(object);
    hold(held, ObjectId{object.getId()});
    released.erase(ObjectId{object.getId()});
  }
  for (const std::uint64_t id : introduction.getUnrecorded()) released.erase(ObjectId{id});
  for (const ObjectId id : released) {
    held.erase(id);
    object_table_.release(id);
  }
}

bool Directory::hold(Held& held, ObjectId id) {
  if (!object_table_.has(id)) return false;
  if (held.insert(id).second) object_table_.hold(id);
  return true;
}

void Directory::on_holder_message(ClientId holder, const link::ReplyTo& reply_to,
                                  wire::Reader message) {
  Held& held = holders_.at(holder);
  switch (message.which()) {
    case wire::Message::ANNOUNCE:
      object_table_.add(message.getAnnounce());
      hold(held, ObjectId{message.getAnnounce().getId()});
      return reply_to.done(io_);
    case wire::Message::HOLD: {
      auto missed = wire::read_ids<ObjectId>(message.getHold());
      std::erase_if(missed, [&](ObjectId id) { return hold(held, id); });
      return reply_to.answer(
          io_, [&](wire::Builder reply) { wire::write(reply.initMissed(missed.size()), missed); });
    }
    case wire::Message::RELEASE:
      for (const std::uint64_t id : message.getRelease()) {
        if (held.erase(ObjectId{id}) == 1) object_table_.release(ObjectId{id});
      }
      return;
    case wire::Message::HAS_ENDED:
      return reply_to.answer(io_, [&](wire::Builder reply) {
        reply.setEnded(!holders_.contains(ClientId{message.getHasEnded()}));
      });
    case wire::Message::BROADCAST:
      return object_table_.broadcast(reply_to, message.getBroadcast());
    case wire::Message::GET_STORED_BYTES:
      return stores_.ask(
          NodeId{message.getGetStoredBytes()},
          [](wire::Builder request) { request.setGetStoredBytes(0); },
          [this, reply_to](wire::Reader answer) {
            if (answer.isFailure()) return reply_to.fail(io_, wire::read(answer.getFailure()));
            reply_to.answer(
                io_, [&](wire::Builder copy) { copy.setStoredBytes(answer.getStoredBytes()); });
          });
    default:
      return reply_to.fail(io_,
                           {.text = "the head does not know this request; is its rlrun older?"});
  }
}

void Directory::on_store_message(NodeId node, const link::ReplyTo& reply_to, wire::Reader message) {
  if (message.isLocate()) return object_table_.locate(node, reply_to, message.getLocate());
  if (message.isCopyMade()) return object_table_.add_copy(node, ObjectId{message.getCopyMade()});
  if (message.isCopyDropped())
    return object_table_.drop_copy(node, ObjectId{message.getCopyDropped()});
  if (!message.isInventory()) return stores_.on_answer(node, message);
  object_table_.reconcile(node, message.getInventory());
  object_table_.secure_all();
  awaited_stores_.erase(node);
  finish_recovery_if_ready();
}

void Directory::keep(std::vector<ObjectId> objects, Action secured) {
  if (objects.empty()) return;
  io_.post([this, objects = std::move(objects), secured = std::move(secured)] {
    for (const ObjectId id : objects) object_table_.keep(id);
    if (!secured) return;
    const Action one_less = countdown(objects.size(), secured);
    for (const ObjectId id : objects) {
      postponed_.push_back({[this, id] { return object_table_.has_copy(id); },
                            [this, id, one_less] { object_table_.secure(id, one_less); }});
    }
    finish_recovery_if_ready();
  });
}

void Directory::let_go(std::vector<ObjectId> objects) {
  if (objects.empty()) return;
  io_.post([this, objects = std::move(objects)] {
    for (const ObjectId id : objects) object_table_.let_go(id);
  });
}

void Directory::on_node_joined(wire::Kept<wire::Join> node) {
  io_.post([this, node = std::move(node)] { stores_.add(*node); });
}

void Directory::on_node_lost(NodeId node) {
  io_.post([this, node] {
    stores_.remove(node, [&](const StoreClients::Store& store) {
      for (const ObjectId id : store.objects) object_table_.drop_copy(node, id);
    });
    awaited_stores_.erase(node);
    finish_recovery_if_ready();
  });
}

void Directory::can_spare(NodeId node, std::function<void(bool)> answer) {
  io_.post([this, node, answer = std::move(answer)] {
    const StoreClients::Store* store = stores_.find(node);
    answer(object_table_.is_open() && store != nullptr &&
           std::ranges::all_of(store->objects,
                               [&](ObjectId id) { return object_table_.has_copy(id, node); }));
  });
}

void Directory::on_client_started(ClientId client) {
  io_.post([this, client] { holders_[client]; });
}

void Directory::on_client_gone(ClientId client) {
  io_.post([this, client] {
    const Held held = std::move(holders_.extract(client).mapped());
    sessions_.expel(client, kGoneClient);
    if (on_record_.erase(client) == 0) return;
    io_.touch(Kind::HOLDER, client);
    io_.after(kGraceAfterDeath, [this, client, held] {
      for (const ObjectId id : held) object_table_.release(id);
      stop_awaiting(client);
    });
  });
}

void Directory::on_restored() {
  io_.post([this] {
    std::erase_if(on_record_, [&](ClientId client) {
      if (!holders_.contains(client)) io_.touch(Kind::HOLDER, client);
      return !holders_.contains(client);
    });
    awaited_holders_ = {on_record_.begin(), on_record_.end()};
    for (const auto& [node, store] : stores_.all()) awaited_stores_.insert(node);
    finish_recovery_if_ready();
  });
}

bool Directory::can_answer(wire::Reader message) const {
  const auto all = [](capnp::List<std::uint64_t>::Reader ids, const auto& holds) {
    return std::ranges::all_of(wire::read_ids<ObjectId>(ids), holds);
  };
  if (message.isHold())
    return all(message.getHold(), [&](auto id) { return object_table_.has(id); });
  if (message.isLocate()) return object_table_.has_copy(ObjectId{message.getLocate().getObject()});
  return !message.isBroadcast() || all(message.getBroadcast().getObjects(),
                                       [&](auto id) { return object_table_.has_copy(id); });
}

void Directory::stop_awaiting(ClientId holder) {
  if (awaited_holders_.erase(holder) == 1 && awaited_holders_.empty()) {
    for (const auto& [node, store] : stores_.all()) ask_for_inventory(node);
  }
  finish_recovery_if_ready();
}

void Directory::ask_for_inventory(NodeId node) {
  stores_.tell(node, [](wire::Builder message) { message.setGetInventory(); });
}

void Directory::finish_recovery_if_ready() {
  if (!object_table_.is_open() && awaited_holders_.empty() && awaited_stores_.empty()) {
    // Recovery from a head restart is complete. Add the object references that were postponed
    // during recovery first, because opening the object table frees every unreferenced object.
    run_postponed();
    object_table_.open();
  }
  run_postponed();
}

void Directory::run_postponed() {
  for (Postponed& one : std::exchange(postponed_, {})) {
    object_table_.is_open() || one.is_ready() ? one.action() : postponed_.push_back(std::move(one));
  }
}

}  // namespace rlrun::head
