#include "runtime/head/directory.hpp"

#include <fmt/format.h>

namespace rlrun::head {
namespace {

void fail(const link::Requester::Listener& listener, const Failure& failure) {
  wire::FrameBuilder frame;
  wire::Builder message = frame.root();
  wire::write(message.initFailure(), failure);
  listener(message.asReader());
}

Failure lost(ObjectId id) {
  return {Failure::Kind::object_lost,
          fmt::format("object {:016x} is lost: no live node has a copy of it", raw(id))};
}

}  // namespace

Directory::Directory(link::Io& io) : io_(io) { io_.accept(link::Target::directory, *this); }

void Directory::on_message(LinkId link, wire::Reader message) {
  const link::ReplyTo asker{link, message.getRequest()};
  if (const auto store = store_links_.find(link); store != store_links_.end()) {
    return on_store_message(store->second, asker, message);
  }
  switch (message.which()) {
    case wire::Message::HOLDER_ON:
      return add_holder(link, NodeId{message.getHolderOn()});
    case wire::Message::ANNOUNCE:
      announce(link, message.getAnnounce());
      return asker.done(io_);
    case wire::Message::HOLD:
      for (const std::uint64_t id : message.getHold()) hold(link, ObjectId{id});
      return asker.done(io_);
    case wire::Message::RELEASE:
      for (const std::uint64_t id : message.getRelease()) {
        if (held_[link].erase(ObjectId{id}) == 1) drop_holder(ObjectId{id});
      }
      return;
    case wire::Message::STORE_INFO: {
      const NodeId node{message.getStoreInfo().getNode()};
      stores_.emplace(node, Store{link, wire::keep(message.getStoreInfo())});
      store_links_[link] = node;
      if (message.getStoreInfo().getHostsHead()) heads_node_ = node;
      return asker.done(io_);
    }
    case wire::Message::BROADCAST:
      return broadcast(asker, message.getBroadcast());
    case wire::Message::GET_STORED_BYTES:
      return ask(
          NodeId{message.getGetStoredBytes()},
          [](wire::Builder request) { request.setGetStoredBytes(0); },
          [this, asker](wire::Reader answer) {
            if (answer.isFailure()) return asker.fail(io_, wire::read(answer.getFailure()));
            asker.answer(io_,
                         [&](wire::Builder copy) { copy.setStoredBytes(answer.getStoredBytes()); });
          });
    default:
      return asker.fail(io_, {.text = "the head does not know this request; is its rlrun older?"});
  }
}

void Directory::on_store_message(NodeId node, const link::ReplyTo& asker, wire::Reader message) {
  if (message.isLocate()) return locate(node, asker, message.getLocate());
  if (message.isCopyMade()) return add_copy(node, ObjectId{message.getCopyMade()});
  if (message.isCopyDropped()) return drop_copy(node, ObjectId{message.getCopyDropped()});
  if (const auto request = stores_.at(node).unanswered.extract(asker.request)) {
    request.mapped()(message);
  }
}

void Directory::on_closed(LinkId link, const Failure& /*why*/) {
  if (const auto store = store_links_.find(link); store != store_links_.end()) {
    drop_store(store->second);
  }
  if (const auto node = holders_nodes_.extract(link)) {
    if (const auto store = stores_.find(node.mapped()); store != stores_.end()) {
      store->second.holders.erase(link);
    }
  }
  if (!held_.contains(link)) return;
  io_.after(kGraceAfterDeath, [this, link] {
    const auto entry = held_.extract(link);
    for (const ObjectId id : entry.mapped()) drop_holder(id);
  });
}

void Directory::add_holder(LinkId holder, NodeId node) {
  const auto store = stores_.find(node);
  if (store == stores_.end()) return io_.close(holder);
  store->second.holders.insert(holder);
  holders_nodes_[holder] = node;
}

void Directory::announce(LinkId holder, wire::Announce::Reader announce) {
  const ObjectId id{announce.getObject().getId()};
  const auto store = stores_.find(NodeId{announce.getNode()});
  if (store == stores_.end()) return;
  objects_.emplace(id, Object{announce.getObject().getSize(), Copies(store->first)});
  store->second.objects.insert(id);
  hold(holder, id);
}

void Directory::hold(LinkId holder, ObjectId id) {
  const auto object = objects_.find(id);
  if (object != objects_.end() && held_[holder].insert(id).second) ++object->second.holders;
}

void Directory::drop_holder(ObjectId id) {
  const auto object = objects_.find(id);
  if (object == objects_.end() || --object->second.holders > 0) return;
  for (const NodeId node : object->second.copies.nodes()) {
    stores_.at(node).objects.erase(id);
    tell(node, [&](wire::Builder message) { message.setFree(raw(id)); });
  }
  if (object->second.size == 0 && on_token_freed_) on_token_freed_(id);
  objects_.erase(object);
}

void Directory::keep(std::vector<ObjectId> objects) {
  if (objects.empty()) return;
  io_.post([this, objects = std::move(objects)] {
    for (const ObjectId id : objects) {
      const auto object = objects_.find(id);
      if (object == objects_.end()) continue;
      ++object->second.holders;
      if (object->second.size == 0) continue;
      // A copy there lasts as long as the cluster does.
      fetch(heads_node_, id, [this, id](wire::Reader /*answer*/) {
        tell(heads_node_, [&](wire::Builder message) { message.setPromote(raw(id)); });
      });
    }
  });
}

void Directory::let_go(std::vector<ObjectId> objects) {
  if (objects.empty()) return;
  io_.post([this, objects = std::move(objects)] {
    for (const ObjectId id : objects) drop_holder(id);
  });
}

void Directory::on_node_lost(NodeId node) {
  io_.post([this, node] { drop_store(node); });
}

void Directory::locate(NodeId reader, const link::ReplyTo& asker, wire::Locate::Reader locate) {
  const ObjectId id{locate.getObject()};
  const auto object = objects_.find(id);
  if (object == objects_.end()) return asker.fail(io_, lost(id));
  const auto source =
      object->second.copies.choose_source(reader, wire::read_ids<NodeId>(locate.getAvoid()));
  if (!source) return asker.fail(io_, lost(id));
  stores_.at(reader).objects.insert(id);
  asker.answer(io_, [&](wire::Builder message) { message.setSource(*stores_.at(*source).info); });
}

void Directory::add_copy(NodeId node, ObjectId id) {
  const auto object = objects_.find(id);
  if (object == objects_.end()) {
    return tell(node, [&](wire::Builder message) { message.setFree(raw(id)); });
  }
  stores_.at(node).objects.insert(id);
  if (object->second.copies.add(node)) {
    tell(node, [&](wire::Builder message) { message.setPromote(raw(id)); });
  }
}

void Directory::drop_copy(NodeId node, ObjectId id) {
  const auto object = objects_.find(id);
  if (object == objects_.end()) return;
  if (const auto store = stores_.find(node); store != stores_.end()) {
    store->second.objects.erase(id);
  }
  if (const auto heir = object->second.copies.remove(node)) {
    tell(*heir, [&](wire::Builder message) { message.setPromote(raw(id)); });
  }
}

void Directory::drop_store(NodeId node) {
  const auto entry = stores_.extract(node);
  if (!entry) return;
  const Store& store = entry.mapped();
  store_links_.erase(store.link);
  io_.close(store.link);
  for (const LinkId holder : store.holders) io_.close(holder);
  for (const ObjectId id : store.objects) drop_copy(node, id);
  for (const auto& [request, listener] : store.unanswered) {
    fail(listener,
         {Failure::Kind::unreachable, wire::read(store.info->getHostname()) + " is lost"});
  }
}

void Directory::broadcast(const link::ReplyTo& asker, wire::Broadcast::Reader broadcast) {
  // The answer waits for every node, so that even a failure means that all the others have it.
  struct Progress {
    std::size_t left = 1;
    std::optional<Failure> failure;
  };
  const auto progress = std::make_shared<Progress>();
  const auto one_less = [this, asker, progress] {
    if (--progress->left > 0) return;
    if (progress->failure) return asker.fail(io_, *progress->failure);
    asker.done(io_);
  };
  for (const std::uint64_t id : broadcast.getObjects()) {
    for (const std::uint64_t node : broadcast.getNodes()) {
      ++progress->left;
      fetch(NodeId{node}, ObjectId{id}, [progress, one_less](wire::Reader answer) {
        if (answer.isFailure() && !progress->failure) {
          progress->failure = wire::read(answer.getFailure());
        }
        one_less();
      });
    }
  }
  one_less();
}

void Directory::fetch(NodeId node, ObjectId id, Listener on_answer) {
  const auto object = objects_.find(id);
  if (object == objects_.end()) return fail(on_answer, lost(id));
  ask(
      node,
      [&](wire::Builder message) {
        message.initFetch().setId(raw(id));
        message.getFetch().setSize(object->second.size);
      },
      std::move(on_answer));
}

void Directory::tell(NodeId node, const link::Requester::Build& build) {
  if (const auto store = stores_.find(node); store != stores_.end()) {
    io_.send(store->second.link, build);
  }
}

void Directory::ask(NodeId node, const link::Requester::Build& build, Listener on_answer) {
  const auto store = stores_.find(node);
  if (store == stores_.end()) {
    return fail(on_answer,
                {Failure::Kind::unreachable, "one of these nodes is no longer in the cluster"});
  }
  // Its own requests count up from 1 on this link, so ours count down.
  store->second.unanswered.emplace(--last_request_, std::move(on_answer));
  io_.send(store->second.link, [&](wire::Builder message) {
    message.setRequest(last_request_);
    build(message);
  });
}

}  // namespace rlrun::head
