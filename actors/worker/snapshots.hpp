#pragma once

#include "actors/worker/daemon_link.hpp"
#include "actors/worker/instance.hpp"
#include "runtime/worker/snapshot_writer.hpp"

namespace rlrun::detail {

/// Restores and saves the state of an actor that has `Options::snapshot`. A failure of either is
/// the actor's death. Only `commit` needs the loop's lock; the others must not have it.
class Snapshots {
 public:
  Snapshots(Process& process, DaemonLink& daemon, Instance& instance, worker::Inbox& inbox)
      : process_(process),
        daemon_(daemon),
        instance_(instance),
        writer_(process.control, inbox, process.ids, process.role.actor) {}

  void restore(wire::Snapshot::Reader snapshot);
  /// Returns the actor's state, once the refs in it have settled.
  refs::Value save();
  /// Answers the call once the head has `state`, and waits for that.
  void commit(link::Lock& lock, worker::OpenCall& call, refs::Outcome outcome,
              const refs::Value& state);

 private:
  /// Waits for the refs in `value`. Returns a failure if it exceeds the limits of a control
  /// message.
  std::optional<Failure> settle(link::Lock& lock, const refs::Value& value, const char* what);

  Process& process_;
  DaemonLink& daemon_;
  Instance& instance_;
  worker::SnapshotWriter writer_;
};

}  // namespace rlrun::detail
