#include "runtime/head/tables/snapshots.hpp"

namespace rlrun::head {

Snapshots::Snapshots(Journal& journal, Clients& clients, DirectoryApi& directory_api)
    : journal_(journal), clients_(clients), directory_api_(directory_api) {
  journal_.declare(Kind::SNAPSHOT, [this](std::uint64_t id, wire::Record::Builder record) {
    const auto snapshot = find(ActorId{id});
    if (snapshot) record.setSnapshot(*snapshot);
    return snapshot != nullptr;
  });
}

void Snapshots::restore(const Records& records) {
  for (const auto& [id, record] : records.of(Kind::SNAPSHOT)) {
    snapshots_[ActorId{id}] = wire::keep(record->getSnapshot());
    directory_api_.keep(wire::objects_in(record->getSnapshot()), {});
  }
}

void Snapshots::commit(ClientId worker, const link::ReplyTo& reply_to,
                       wire::Kept<wire::Snapshot> snapshot) {
  std::vector<ObjectId> objects = wire::objects_in(*snapshot);
  if (objects.empty()) return accept(worker, reply_to, std::move(snapshot));
  directory_api_.keep(std::move(objects), [=, this] {
    journal_.post([=, this] { accept(worker, reply_to, snapshot); });
  });
}

void Snapshots::accept(ClientId worker, const link::ReplyTo& reply_to,
                       wire::Kept<wire::Snapshot> snapshot) {
  if (!clients_.lives(worker)) return let_go(snapshot);
  std::vector<ClientId> gone;
  for (const auto caller : snapshot->getCallers()) {
    const ClientId client{caller.getClient()};
    if (!clients_.lives(client)) gone.push_back(client);
  }
  reply_to.answer(journal_, [&](wire::Builder message) {
    wire::write(message.initCommitted(gone.size()), gone);
  });

  const ActorId actor{snapshot->getActor()};
  wire::Kept<wire::Snapshot>& last = snapshots_[actor];
  if (!last || last->getNumber() < snapshot->getNumber()) std::swap(last, snapshot);
  journal_.touch(Kind::SNAPSHOT, actor);
  if (snapshot) let_go(snapshot);
}

void Snapshots::erase(ActorId actor) {
  const auto entry = snapshots_.extract(actor);
  if (!entry) return;
  journal_.touch(Kind::SNAPSHOT, actor);
  let_go(entry.mapped());
}

void Snapshots::let_go(const wire::Kept<wire::Snapshot>& snapshot) {
  journal_.then([this, snapshot] { directory_api_.let_go(wire::objects_in(*snapshot)); });
}

wire::Kept<wire::Snapshot> Snapshots::find(ActorId actor) const {
  const auto found = snapshots_.find(actor);
  return found == snapshots_.end() ? nullptr : found->second;
}

}  // namespace rlrun::head
