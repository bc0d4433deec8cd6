#include "runtime/worker/snapshot_writer.hpp"

#include "runtime/refs/value_wire.hpp"

namespace rlrun::worker {

refs::Value SnapshotWriter::restore(wire::Snapshot::Reader from) {
  last_ = from.getNumber();
  inbox_.answers().restore(from, holds_);
  return refs::read(from.getState(), holds_);
}

void SnapshotWriter::commit(OpenCall& call, const refs::Outcome& outcome, const refs::Value& state,
                            Action done) {
  // The snapshot's objects stay held until the head has taken its own references. They include
  // those of cached replies, which their callers may acknowledge during the commit.
  refs::HoldList held = inbox_.answers().holds();
  std::ranges::move(refs::holds_in(state), std::back_inserter(held));
  if (const auto* result = std::get_if<refs::Value>(&outcome)) {
    std::ranges::move(refs::holds_in(*result), std::back_inserter(held));
  }
  holds_.when_published(held, [this, &call, outcome, state, held, done = std::move(done)] {
    send(call, outcome, state, [held, done] { done(); });
  });
}

void SnapshotWriter::send(OpenCall& call, const refs::Outcome& outcome, const refs::Value& state,
                          Action done) {
  control_.ask(
      [&](wire::Builder message) {
        auto snapshot = message.initCommit();
        snapshot.setActor(raw(actor_));
        snapshot.setNumber(++last_);
        refs::write(snapshot.initState(), state, ids_);
        inbox_.answers().save(snapshot, call.id, outcome);
      },
      [this, &call, outcome, done = std::move(done)](wire::Reader answer) {
        if (!answer.isCommitted()) return;
        inbox_.answer(call, outcome);
        for (const std::uint64_t gone : answer.getCommitted()) {
          inbox_.answers().forget(ClientId{gone});
        }
        done();
      });
}

}  // namespace rlrun::worker
