#include "runtime/worker/snapshot_writer.hpp"

#include "runtime/refs/value_wire.hpp"

namespace rlrun::worker {

refs::Value SnapshotWriter::restore(wire::Snapshot::Reader from, refs::Holds& holds) {
  last_ = from.getNumber();
  inbox_.answers().restore(from, holds);
  return refs::read(from.getState(), holds);
}

void SnapshotWriter::commit(OpenCall& call, const refs::Outcome& outcome, const refs::Value& state,
                            Action done) {
  // Keep the snapshot's objects referenced until the head has taken its own references. A snapshot
  // includes cached replies to callers. Without these references, a caller that acknowledges a
  // reply during the commit could cause that reply's objects to be freed.
  std::vector<refs::Outcome> held = inbox_.answers().with_objects();
  held.emplace_back(state);
  control_.ask(
      [&](wire::Builder message) {
        auto snapshot = message.initCommit();
        snapshot.setActor(raw(actor_));
        snapshot.setNumber(++last_);
        refs::write(snapshot.initState(), state, ids_);
        inbox_.answers().save(snapshot, call.id, outcome);
      },
      [this, &call, outcome, held = std::move(held), done = std::move(done)](wire::Reader answer) {
        if (!answer.isCommitted()) return;
        inbox_.answer(call, outcome);
        for (const std::uint64_t gone : answer.getCommitted()) {
          inbox_.answers().forget(ClientId{gone});
        }
        done();
      });
}

}  // namespace rlrun::worker
