#pragma once

#include "actors/worker/daemon_link.hpp"
#include "actors/worker/executor.hpp"
#include "runtime/worker/snapshot_writer.hpp"

namespace rlrun::detail {

/// Saves and restores the state of an actor that has `Options::snapshot`. The actor dies if either
/// fails. The event loop's lock must be held for `commit`, and not for `save` or `restore`.
class Snapshots {
 public:
  Snapshots(Process& process, DaemonLink& daemon, Executor& executor, worker::Inbox& inbox)
      : process_(process),
        daemon_(daemon),
        executor_(executor),
        writer_(process.control, process.holds, inbox, process.ids, process.role.actor) {}

  void restore(wire::Snapshot::Reader snapshot);
  /// Serializes the actor's state and returns it, after waiting for any object refs in it to
  /// resolve or fail.
  refs::Value save();
  /// Sends the actor's snapshot to the head, and waits until the head has stored it. Only then does
  /// it send the result of `call` to the caller.
  void commit(link::Lock& lock, worker::OpenCall& call, refs::Outcome outcome,
              const refs::Value& state);

 private:
  /// Waits until the object refs in `value` have resolved or failed. Returns a failure if the value
  /// is too large or too deeply nested to send to the head.
  std::optional<Failure> settle(link::Lock& lock, const refs::Value& value, const char* what);

  Process& process_;
  DaemonLink& daemon_;
  Executor& executor_;
  worker::SnapshotWriter writer_;
};

}  // namespace rlrun::detail
