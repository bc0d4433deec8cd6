#include "runtime/head/objects/backups.hpp"

#include <rlrun/errors.hpp>

#include "runtime/link/chunks.hpp"

namespace rlrun::head {
namespace {

/// The fake node id that the head uses when it serves its backup copies of objects. It is even, so
/// it cannot collide with real node ids, which are odd.
constexpr NodeId kHeadAsSource{2};

}  // namespace

Backups::Backups(link::Io& io, Address head)
    : io_(io), head_(std::move(head)), store_(io, {}, link::Target::store, "the store") {
  io_.accept(link::Target::store, *this);
}

void Backups::add(wire::StoreInfo::Reader store, ObjectId id, std::size_t size, Action done) {
  const Address address = wire::read(store.getAddress());
  if (address.machine != head_.machine || has(id)) return done();
  if (std::exchange(node_, NodeId{store.getNode()}) != NodeId{store.getNode()}) {
    store_.move_to(address);
  }
  mappings_[id];
  store_.ask(
      [&](wire::Builder message) {
        message.initOpen().setId(raw(id));
        message.getOpen().setSize(size);
      },
      [this, id, size, done = std::move(done)](wire::Reader answer) {
        if (answer.isFailure()) return done();
        try {
          using objectstore::Mapping;
          if (mappings_.contains(id)) {
            mappings_[id] =
                Mapping::of_segment(wire::read(answer.getPath()), size, Mapping::Access::read);
          }
        } catch (const Error&) {
          // The object could not be memory-mapped, because the node daemon that stores it just
          // died.
          mappings_.erase(id);
        }
        store_.tell([&](wire::Builder message) { message.setUnpin(raw(id)); });
        done();
      });
}

bool Backups::has(ObjectId id) const {
  const auto found = mappings_.find(id);
  return found != mappings_.end() && !found->second.bytes().empty();
}

void Backups::describe(wire::StoreInfo::Builder to) const {
  to.setNode(raw(kHeadAsSource));
  to.setHostname("the head");
  wire::write(to.initAddress(), head_);
}

void Backups::on_message(LinkId link, wire::Reader message) {
  if (!message.isPull()) return;
  const auto pull = message.getPull();
  const ObjectId id{pull.getObject()};
  if (!has(id) || pull.getOffset() >= mappings_[id].bytes().size()) {
    return io_.send(link, [&](wire::Builder reply) { reply.setPullFailed(pull.getTransfer()); });
  }
  const auto rest = mappings_[id].bytes().subspan(pull.getOffset());
  link::send_chunk(io_, link, TransferId{pull.getTransfer()}, pull.getOffset(),
                   rest.first(std::min(rest.size(), link::kChunkBytes)));
}

}  // namespace rlrun::head
