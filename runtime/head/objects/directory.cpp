#include "runtime/head/objects/directory.hpp"

#include <algorithm>

#include "runtime/wire/limits.hpp"

namespace rlrun::head {
namespace {

NodeId node_of_store(ClientId client) { return NodeId{~raw(client)}; }

}  // namespace

Directory::Directory(Journal& journal, const Records& records, const Address& head)
    : io_(journal), object_table_(journal, stores_, head) {
  // An older journal may have records of holders. Delete them, since nodes restate their holds.
  io_.declare(Kind::HOLDER,
              [](std::uint64_t /*id*/, wire::Record::Builder /*to*/) { return false; });
  for (const auto& [id, record] : records.of(Kind::HOLDER)) io_.touch(Kind::HOLDER, id);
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
  clients_.contains(client) ? on_client_message(reply_to, message)
                            : on_store_message(node_of_store(client), reply_to, message);
}

void Directory::introduce(LinkId link, wire::Introduction::Reader introduction) {
  const ClientId client{introduction.getClient()};
  const NodeId node = node_of_store(client);
  const bool is_store = stores_.find(node) != nullptr;
  if (!is_store && !clients_.contains(client)) return sessions_.expel(link, kGoneClient);
  if (!sessions_.admit(link, introduction) || !is_store) return;
  restate(node, introduction);
  if (phase_ >= Phase::collecting_inventories) ask_for_inventory(node);
  stores_.on_present(node);
  awaited_holders_.erase(node);
  advance();
}

void Directory::restate(NodeId node, wire::Introduction::Reader introduction) {
  Held& held = holders_.at(node);
  Held released = held;
  add_own(node, introduction.getRecorded());
  for (const auto object : introduction.getRecorded()) released.erase(ObjectId{object.getId()});
  for (const std::uint64_t id : introduction.getUnrecorded()) released.erase(ObjectId{id});
  for (const ObjectId id : released) {
    held.erase(id);
    object_table_.release(id);
  }
}

void Directory::add_own(NodeId node, capnp::List<wire::Object>::Reader objects) {
  std::vector<ObjectId> ids;
  for (const auto object : objects) {
    // An unknown object of another live node has been freed, and must not be given a copy there.
    const NodeId home{object.getHome()};
    if (!object_table_.is_open() || home == node || stores_.find(home) == nullptr) {
      object_table_.add(object);
    }
    ids.push_back(ObjectId{object.getId()});
  }
  hold_known(node, std::move(ids));
}

std::vector<ObjectId> Directory::hold_known(NodeId node, std::vector<ObjectId> objects) {
  Held& held = holders_.at(node);
  std::erase_if(objects, [&](ObjectId id) {
    if (!object_table_.has(id)) return false;
    if (held.insert(id).second) object_table_.hold(id);
    return true;
  });
  return objects;
}

void Directory::hold(NodeId node, const link::ReplyTo& reply_to,
                     capnp::List<wire::Object>::Reader objects) {
  std::vector<ObjectId> ids;
  for (const auto object : objects) ids.push_back(ObjectId{object.getId()});
  const std::vector<ObjectId> unknown = hold_known(node, std::move(ids));
  const Action answer = [this, node, reply_to, unknown] {
    // A node that has reconnected asks again, and a lost one holds nothing more.
    if (sessions_.behind(reply_to.link) == ClientId{}) return;
    const std::vector<ObjectId> missed = hold_known(node, unknown);
    reply_to.answer(
        io_, [&](wire::Builder reply) { wire::write(reply.initMissed(missed.size()), missed); });
  };
  if (unknown.empty()) return answer();
  const auto are_known = [this, unknown] {
    return std::ranges::all_of(unknown, [&](ObjectId id) { return object_table_.has(id); });
  };
  // All objects of one request have the same home.
  stores_.ask(
      NodeId{objects[0].getHome()},
      [unknown](wire::Builder message) {
        wire::write(message.initPublish(unknown.size()), unknown);
      },
      [this, are_known, answer](wire::Reader /*done*/) {
        object_table_.is_open() || are_known() ? answer()
                                               : postponed_.push_back({are_known, answer});
      });
}

void Directory::on_client_message(const link::ReplyTo& reply_to, wire::Reader message) {
  switch (message.which()) {
    case wire::Message::HAS_ENDED:
      return reply_to.answer(io_, [&](wire::Builder reply) {
        reply.setEnded(!clients_.contains(ClientId{message.getHasEnded()}));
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
  if (message.isAnnounce()) {
    add_own(node, message.getAnnounce());
    reply_to.done(io_);
    return run_postponed();
  }
  if (message.isHold()) return hold(node, reply_to, message.getHold());
  if (message.isRelease()) {
    for (const std::uint64_t id : message.getRelease()) {
      if (holders_.at(node).erase(ObjectId{id}) == 1) object_table_.release(ObjectId{id});
    }
    return;
  }
  if (message.isHasEnded()) return on_client_message(reply_to, message);
  if (message.isLocate()) return object_table_.locate(node, reply_to, message.getLocate());
  if (message.isCopyMade()) return object_table_.add_copy(node, ObjectId{message.getCopyMade()});
  if (message.isCopyDropped())
    return object_table_.drop_copy(node, ObjectId{message.getCopyDropped()});
  if (!message.isInventory()) return stores_.on_answer(node, message);
  object_table_.reconcile(node, message.getInventory());
  object_table_.secure_all();
  awaited_stores_.erase(node);
  advance();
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
    advance();
  });
}

void Directory::let_go(std::vector<ObjectId> objects) {
  if (objects.empty()) return;
  io_.post([this, objects = std::move(objects)] {
    for (const ObjectId id : objects) object_table_.let_go(id);
  });
}

void Directory::on_node_joined(wire::Kept<wire::Join> node) {
  io_.post([this, node = std::move(node)] {
    stores_.add(*node);
    holders_[NodeId{node->getNode().getId()}];
  });
}

void Directory::on_node_lost(NodeId node) {
  io_.post([this, node] {
    stores_.remove(node, [&](const StoreClients::Store& store) {
      for (const ObjectId id : store.objects) object_table_.drop_copy(node, id);
    });
    awaited_stores_.erase(node);
    io_.after(wire::kGraceAfterDeath, [this, node] {
      if (auto lost = holders_.extract(node)) lost_holds_.push_back(std::move(lost.mapped()));
      awaited_holders_.erase(node);
      advance();
    });
    advance();
  });
}

void Directory::can_spare(NodeId node, std::function<void(bool)> answer) {
  io_.post([this, node, answer = std::move(answer)] {
    stores_.ask(
        node, [](wire::Builder message) { message.initPublish(0); },
        [this, node, answer](wire::Reader /*done*/) {
          const StoreClients::Store* store = stores_.find(node);
          answer(object_table_.is_open() && store != nullptr &&
                 std::ranges::all_of(store->objects, [&](ObjectId id) {
                   return object_table_.has_copy(id, node);
                 }));
        });
  });
}

void Directory::on_client_started(ClientId client) {
  io_.post([this, client] { clients_.insert(client); });
}

void Directory::on_driver_settled(ClientId driver, NodeId node) {
  io_.post([this, driver, node] {
    if (!clients_.contains(driver)) return;
    drivers_[driver] = node;
    advance();
  });
}

void Directory::on_client_gone(ClientId client) {
  io_.post([this, client] {
    clients_.erase(client);
    sessions_.expel(client, kGoneClient);
    if (drivers_.erase(client) == 1) advance();
  });
}

void Directory::on_restored() {
  io_.post([this] {
    for (const auto& [node, store] : stores_.all()) awaited_holders_.insert(node);
    awaited_stores_ = awaited_holders_;
    phase_ = Phase::collecting_holds;
    advance();
  });
}

bool Directory::has_stranded_driver() const {
  return std::ranges::any_of(drivers_, [&](const auto& driver) {
    return driver.second != NodeId{} && !stores_.all().contains(driver.second);
  });
}

bool Directory::can_answer(wire::Reader message) const {
  if (message.isLocate()) return object_table_.has_copy(ObjectId{message.getLocate().getObject()});
  return !message.isBroadcast() ||
         std::ranges::all_of(wire::read_ids<ObjectId>(message.getBroadcast().getObjects()),
                             [&](ObjectId id) { return object_table_.has_copy(id); });
}

void Directory::ask_for_inventory(NodeId node) {
  stores_.tell(node, [](wire::Builder message) { message.setGetInventory(); });
}

void Directory::advance() {
  if (!lost_holds_.empty() && !has_stranded_driver()) {
    for (const Held& held : std::exchange(lost_holds_, {})) {
      for (const ObjectId id : held) object_table_.release(id);
    }
  }
  if (phase_ == Phase::collecting_holds && awaited_holders_.empty() && !has_stranded_driver()) {
    phase_ = Phase::collecting_inventories;
    for (const auto& [node, store] : stores_.all()) ask_for_inventory(node);
  }
  if (phase_ == Phase::collecting_inventories && awaited_stores_.empty()) {
    // Add the holds that were postponed first, because opening the table frees what nobody holds.
    run_postponed();
    phase_ = Phase::open;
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
