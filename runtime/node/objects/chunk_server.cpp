#include "runtime/node/objects/chunk_server.hpp"

#include <rlrun/errors.hpp>

#include "base/log.hpp"
#include "runtime/link/chunks.hpp"

namespace rlrun::node {

void ChunkServer::on_transport_address(LinkId receiver, std::string address) {
  if (transport_ != nullptr && by_transport_.insert(receiver).second) {
    transport_->open(receiver, std::move(address));
  }
}

void ChunkServer::on_closed(LinkId receiver) {
  if (by_transport_.erase(receiver) == 1) transport_->close(receiver);
}

void ChunkServer::on_pull(LinkId receiver, wire::Pull::Reader pull) {
  serve(ObjectId{pull.getObject()},
        {receiver, TransferId{pull.getTransfer()}, pull.getOffset(), pull.getOnLink()});
}

void ChunkServer::on_change(ObjectId id) {
  const auto entry = early_.extract(id);
  if (!entry) return;
  for (const Pull& pull : entry.mapped()) serve(id, pull);
}

void ChunkServer::serve(ObjectId id, const Pull& pull) {
  try {
    if (!local_store_.has(id)) return refuse(pull);
    if (!local_store_.is_only_on_disk(id)) {
      auto piece = local_store_.piece(id, pull.offset, link::kChunkBytes);
      return piece ? send(pull, std::move(*piece)) : early_[id].push_back(pull);
    }
    local_store_.read_piece(id, pull.offset, link::kChunkBytes, [this, pull](auto outcome) {
      if (auto* piece = std::get_if<objectstore::Piece>(&outcome))
        return send(pull, std::move(*piece));
      report(std::get<std::string>(outcome));
      refuse(pull);
    });
  } catch (const Error& error) {
    report(error.what());
    refuse(pull);
  }
}

void ChunkServer::refuse(const Pull& pull) {
  links_.send(pull.receiver,
              [&](wire::Builder message) { message.setPullFailed(raw(pull.transfer)); });
}

void ChunkServer::send(const Pull& pull, objectstore::Piece piece) {
  if (!pull.on_link && by_transport_.contains(pull.receiver)) {
    return transport_->send(pull.receiver, pull.transfer, pull.offset, std::move(piece));
  }
  link::send_chunk(links_, pull.receiver, pull.transfer, pull.offset, piece.bytes);
}

}  // namespace rlrun::node
