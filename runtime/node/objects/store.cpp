#include "runtime/node/objects/store.hpp"

#include <rlrun/errors.hpp>

#include "base/text.hpp"
#include "runtime/link/chunks.hpp"

namespace rlrun::node {
namespace {

using namespace std::chrono_literals;
using objectstore::LocalObjectStore;

constexpr Duration kRoomWait = 2s;
constexpr Duration kRoomPause = 20ms;
/// How often unused shared-memory segments are returned to the OS. It is longer than a training
/// step, so that each step's weights reuse the previous step's pages.
constexpr Duration kTrimInterval = 120s;

const Failure& freed() {
  static const Failure failure{Failure::Kind::object_lost,
                               "the object was freed, or its maker died before sealing it"};
  return failure;
}

LocalObjectStore::Thread thread_of(Clock& service, Clock& store) {
  return [&service, &store](Action work, Action done) {
    service.post([&store, work = std::move(work), done = std::move(done)] {
      work();
      store.post(done);
    });
  };
}

}  // namespace

Store::Store(link::Io& io, Clock& helper, Clock& reader, StoreSpec spec,
             objectstore::Transport* transport)
    : io_(io),
      spec_(std::move(spec)),
      directory_(io, spec_.head, link::Target::directory, "the head"),
      holds_(io, directory_, spec_.node, std::bind_front(&Store::free, this)),
      local_store_(
          spec_.local_store,
          {thread_of(helper, io), thread_of(reader, io),
           [this] {
             for (RoomRequest& request : std::exchange(awaiting_helper_, {}))
               with_room(std::move(request));
             trim_later();
           },
           [this](ObjectId id) {
             directory_.tell([&](wire::Builder message) { message.setCopyDropped(raw(id)); });
           }}),
      chunk_server_(io, local_store_, transport),
      pull_manager_(io, directory_, transport, *this, spec_.fetch_patience) {
  // Never time out on the connection to the head's object directory. The node's heartbeat mechanism
  // alone decides when the head is unreachable.
  directory_.set_patience(forever);
  directory_.on_notice([this](wire::Reader message) { on_directory_message(message); });
  io_.accept(link::Target::store, *this);
}

void Store::on_message(LinkId link, wire::Reader message) {
  const link::ReplyTo asker{link, message.getRequest()};
  auto& pins = pins_[link];
  switch (message.which()) {
    case wire::Message::CREATE: {
      const ObjectId id{message.getCreate().getId()};
      return lend(asker, id, [this, id, size = message.getCreate().getSize()] {
        return local_store_.create(id, size, LocalObjectStore::Copy::primary);
      });
    }
    case wire::Message::SEAL: {
      const ObjectId id{message.getSeal()};
      if (!pins.contains(id)) return;
      local_store_.seal(id);
      chunk_server_.on_change(id);
      return wake(id, std::nullopt);
    }
    case wire::Message::OPEN:
      return open(asker, message.getOpen());
    case wire::Message::UNPIN:
      if (pins.extract(ObjectId{message.getUnpin()})) unpin(ObjectId{message.getUnpin()});
      return;
    case wire::Message::TRANSPORT_ADDRESS:
      return chunk_server_.on_transport_address(
          link, std::string(wire::view(message.getTransportAddress())));
    case wire::Message::PULL:
      return chunk_server_.on_pull(link, message.getPull());
    case wire::Message::PUT_BYTES:
      return put_bytes(asker, message.getPutBytes());
    case wire::Message::GET_BYTES:
      return get_bytes(asker, message.getGetBytes());
    case wire::Message::GET_STORE_USE:
      return asker.answer(io_, [&](wire::Builder reply) { write(reply.initStoreUse()); });
    default:
      return asker.fail(io_, {.text = "the store does not know this request; is its rlrun older?"});
  }
}

void Store::put_bytes(const link::ReplyTo& asker, wire::Chunk::Reader chunk) {
  const ObjectId id{chunk.getTransfer()};
  if (!pins_[asker.link].contains(id) || local_store_.has_whole(id))
    return asker.fail(io_, freed());
  const std::span<std::byte> all = local_store_.pin(id)->bytes();
  // The object was pinned above only to get its address, so unpin it. Its memory stays valid
  // because the client that sent this chunk holds another pin.
  local_store_.unpin(id);
  if (chunk.getOffset() > all.size() || chunk.getBytes().size() > all.size() - chunk.getOffset()) {
    return asker.fail(io_, {.text = "a chunk lies outside its object"});
  }
  copy_bytes(bytes_of(wire::view(chunk.getBytes())), all.subspan(chunk.getOffset()));
  asker.done(io_);
}

void Store::get_bytes(const link::ReplyTo& asker, wire::Pull::Reader pull) {
  const ObjectId id{pull.getObject()};
  if (!pins_[asker.link].contains(id) || !local_store_.has_whole(id))
    return asker.fail(io_, freed());
  const objectstore::Piece piece = *local_store_.piece(id, pull.getOffset(), link::kChunkBytes);
  asker.answer(io_,
               [&](wire::Builder reply) { reply.setFileBytes(wire::data(text_of(piece.bytes))); });
}

void Store::write(wire::StoreUse::Builder to) {
  to.setObjects(local_store_.count());
  to.setBytes(local_store_.stored_bytes());
  to.setInMemory(local_store_.pool().taken().bytes);
  to.setCapacity(local_store_.pool().limits().bytes);
}

void Store::on_closed(LinkId link, const Failure& /*why*/) {
  chunk_server_.on_closed(link);
  const auto entry = pins_.extract(link);
  if (!entry) return;
  for (const ObjectId id : entry.mapped()) unpin(id);
}

void Store::on_directory_message(wire::Reader message) {
  const auto answer = [this, asker = directory_.reply_to(message)](
                          const link::RpcClient::Build& build) { asker.answer(io_, build); };
  if (message.isGetInventory()) send_inventory();
  if (message.isFree()) free(ObjectId{message.getFree()});
  if (message.isPromote()) local_store_.promote(ObjectId{message.getPromote()});
  if (message.isPublish()) {
    const auto objects = wire::read_ids<ObjectId>(message.getPublish());
    holds_.publish(objects.empty() ? holds_.unpublished() : objects);
    answer([](wire::Builder reply) { reply.setDone(); });
  }
  if (message.isGetStoredBytes()) {
    answer([&](wire::Builder reply) { reply.setStoredBytes(local_store_.stored_bytes()); });
  }
  if (message.isFetch()) {
    obtain(message.getFetch(), [answer](const std::optional<Failure>& failure) {
      answer([&](wire::Builder reply) {
        failure ? wire::write(reply.initFailure(), *failure) : reply.setDone();
      });
    });
  }
}

void Store::send_inventory() {
  std::map<ObjectId, std::size_t> whole = local_store_.inventory();
  std::erase_if(whole, [&](const auto& object) { return holds_.is_unpublished(object.first); });
  directory_.tell([&](wire::Builder message) {
    auto list = message.initInventory(whole.size());
    unsigned index = 0;
    for (const auto& [id, size] : whole) {
      list[index].setId(raw(id));
      list[index++].setSize(size);
    }
  });
}

void Store::lend(const link::ReplyTo& asker, ObjectId id,
                 std::function<objectstore::SegmentPtr()> pin) {
  with_room({[this, asker, id, pin = std::move(pin)] {
               if (!pins_.contains(asker.link)) return true;
               const objectstore::SegmentPtr segment = pin();
               if (!segment) return false;
               pins_[asker.link].insert(id);
               asker.answer(
                   io_, [&](wire::Builder reply) { reply.setPath(wire::text(segment->path())); });
               return true;
             },
             [this, asker](const Failure& why) { asker.fail(io_, why); }});
}

void Store::open(const link::ReplyTo& asker, wire::Object::Reader object) {
  obtain(object,
         [this, asker, id = ObjectId{object.getId()}](const std::optional<Failure>& failure) {
           if (failure) return asker.fail(io_, *failure);
           lend(asker, id, [this, id] {
             if (!local_store_.has_whole(id)) throw Error(freed().text);
             return local_store_.pin(id);
           });
         });
}

void Store::unpin(ObjectId id) {
  local_store_.unpin(id);
  if (local_store_.has(id)) return;
  chunk_server_.on_change(id);
  wake(id, freed());
  trim_later();
}

void Store::free(ObjectId id) {
  pull_manager_.fail(id, freed());
  local_store_.free(id);
  trim_later();
}

void Store::obtain(wire::Object::Reader object, Waiter waiter) {
  const ObjectId id{object.getId()};
  if (local_store_.has_whole(id)) return waiter(std::nullopt);
  auto& waiters = waiters_[id];
  waiters.push_back(std::move(waiter));
  if (waiters.size() > 1 || local_store_.has(id)) return;
  with_room({[this, id, size = object.getSize(), home = NodeId{object.getHome()}] {
               auto segment = local_store_.create(id, size, LocalObjectStore::Copy::spare);
               if (!segment) return false;
               pull_manager_.start(id, home, std::move(segment));
               return true;
             },
             [this, id](const Failure& why) { wake(id, why); }});
}

void Store::on_filled(ObjectId id, std::size_t bytes) {
  local_store_.fill(id, bytes);
  chunk_server_.on_change(id);
}

void Store::on_fetched(ObjectId id, const std::optional<Failure>& failure) {
  if (!failure) local_store_.seal(id);
  directory_.tell([&](wire::Builder message) {
    failure ? message.setCopyDropped(raw(id)) : message.setCopyMade(raw(id));
  });
  chunk_server_.on_change(id);
  wake(id, failure);
  unpin(id);
}

void Store::wake(ObjectId id, const std::optional<Failure>& failure) {
  const auto entry = waiters_.extract(id);
  if (!entry) return;
  for (const Waiter& waiter : entry.mapped()) waiter(failure);
}

void Store::with_room(RoomRequest request) {
  try {
    if (!request.attempt()) awaiting_helper_.push_back(std::move(request));
  } catch (const StoreFull& full) {
    request.until = std::min(request.until, io_.now() + kRoomWait);
    if (io_.now() >= request.until || local_store_.stored_bytes() == 0) {
      return request.on_failure({Failure::Kind::store_full, full.what()});
    }
    io_.after(kRoomPause, [this, request = std::move(request)] { with_room(request); });
  } catch (const Error& error) {
    request.on_failure({Failure::Kind::object_lost, error.what()});
  }
}

void Store::trim_later() {
  if (local_store_.pool().idle_bytes() == 0 || std::exchange(trimming_, true)) return;
  io_.after(kTrimInterval, [this] {
    trimming_ = false;
    local_store_.pool().trim();
    trim_later();
  });
}

}  // namespace rlrun::node
