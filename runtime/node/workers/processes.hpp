// The interface through which the daemon manages worker processes, so that a simulation can
// substitute fake ones.
#pragma once

#include <string>
#include <string_view>

#include "base/clock.hpp"
#include "runtime/node/common/lease.hpp"
#include "runtime/node/common/live_drivers.hpp"
#include "runtime/node/workers/limit_watch.hpp"

namespace rlrun::node {

enum class Stream { out, err };

/// What a worker has left in the memory that it shares with the daemon.
struct Remains {
  std::vector<CallId> running{};
  std::string unsent_answers{};
};

/// The interface for starting, observing and killing worker processes. Except for `drain_output`,
/// no function calls the listener before it returns.
class Processes {
 public:
  /// The callbacks that report when a worker starts, writes output or exits.
  class Listener {
   public:
    virtual ~Listener() = default;
    /// Called when the worker has started. `port` is the MASTER_PORT reserved for the first rank of
    /// a collective group, and otherwise 0.
    virtual void on_started(ActorId actor, int pid, std::uint16_t port) = 0;
    virtual void on_output(ActorId actor, Stream stream, std::string_view bytes) = 0;
    /// Called once for each `start`, after all output, when the worker's whole process tree is gone
    /// (guarantee P3). `how` is a phrase such as "died of SIGKILL".
    virtual void on_exit(ActorId actor, const std::string& how, const Remains& remains) = 0;
  };

  virtual ~Processes() = default;
  virtual void start(wire::Kept<wire::WorkerSpec> spec, Listener& listener) = 0;
  virtual void kill(ActorId actor) = 0;
  /// Asks a worker that runs a service (an external program) to shut that program down gracefully.
  virtual void ask_to_end(ActorId actor) { kill(actor); }
  /// Pauses or resumes reading the worker's output. While paused, a full pipe blocks the worker.
  virtual void hold_output(ActorId actor, bool held) = 0;
  /// Passes everything that the worker has written to stderr so far to the output callback, before
  /// returning. Does nothing while reading of the worker's output is paused.
  virtual void drain_output(ActorId actor) = 0;
  virtual void forget_drivers(const HasEnded& has_ended) = 0;
  /// Returns the worker's state, or nothing if the worker has not started or the node's cluster
  /// membership has expired for lack of answered heartbeats.
  [[nodiscard]] virtual std::optional<Observation> observe(ActorId actor) const = 0;
  /// Renews the node's lease: the period for which the head's heartbeat replies keep the node in
  /// the cluster. When the lease expires, all workers are killed, even if the daemon is suspended.
  /// As an exception, if the whole node was suspended, the workers are only paused until the next
  /// renewal. This function is thread-safe.
  virtual void set_lease(const LeaseTerm& term) = 0;
};

}  // namespace rlrun::node
