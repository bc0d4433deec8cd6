#pragma once

#include "actors/worker/daemon_link.hpp"
#include "actors/worker/instance.hpp"
#include "runtime/worker/snapshot_writer.hpp"

namespace rlrun::detail {

/// Saves and restores the state of an actor that has `Options::snapshot`. The actor dies if either
/// fails. The event loop's lock must be held for `commit`, and not for `save` or `restore`.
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
  /// Sends `state` to the head, waits until the head has stored it, and then answers the call.
  void commit(link::Lock& lock, worker::OpenCall& call, refs::Outcome outcome,
              const refs::Value& state);

 private:
  /// Waits for the refs in `value` to settle. Returns a failure if the value is too large or too
  /// deeply nested for a message to the head.
  std::optional<Failure> settle(link::Lock& lock, const refs::Value& value, const char* what);

  Process& process_;
  DaemonLink& daemon_;
  Instance& instance_;
  worker::SnapshotWriter writer_;
};

}  // namespace rlrun::detail
