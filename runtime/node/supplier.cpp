#include "runtime/node/supplier.hpp"

#include <rlrun/errors.hpp>

#include "base/log.hpp"
#include "base/text.hpp"
#include "runtime/node/chunks.hpp"

namespace rlrun::node {

void Supplier::on_transport_address(LinkId receiver, std::string address) {
  if (transport_ != nullptr && by_transport_.insert(receiver).second) {
    transport_->open(receiver, std::move(address));
  }
}

void Supplier::on_closed(LinkId receiver) {
  if (by_transport_.erase(receiver) == 1) transport_->close(receiver);
}

void Supplier::on_pull(LinkId receiver, wire::Pull::Reader pull) {
  serve(ObjectId{pull.getObject()}, {receiver, TransferId{pull.getTransfer()}, pull.getOffset()});
}

void Supplier::on_change(ObjectId id) {
  const auto entry = early_.extract(id);
  if (!entry) return;
  for (const Pull& pull : entry.mapped()) serve(id, pull);
}

void Supplier::serve(ObjectId id, const Pull& pull) {
  try {
    if (shelf_.has(id)) {
      auto piece = shelf_.piece(id, pull.offset, kChunkBytes);
      return piece ? send(pull, std::move(*piece)) : early_[id].push_back(pull);
    }
  } catch (const Error& error) {
    report(error.what());
  }
  links_.send(pull.receiver,
              [&](wire::Builder message) { message.setPullFailed(raw(pull.transfer)); });
}

void Supplier::send(const Pull& pull, objectstore::Piece piece) {
  if (by_transport_.contains(pull.receiver)) {
    return transport_->send(pull.receiver, pull.transfer, pull.offset, std::move(piece));
  }
  links_.send(pull.receiver, [&](wire::Builder message) {
    auto chunk = message.initChunk();
    chunk.setTransfer(raw(pull.transfer));
    chunk.setOffset(pull.offset);
    chunk.setBytes(wire::data(text_of(piece.bytes)));
  });
}

}  // namespace rlrun::node
