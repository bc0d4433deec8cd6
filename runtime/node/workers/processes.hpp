// Worker processes, as the daemon's protocol sees them. A simulation passes its own.
#pragma once

#include <string>
#include <string_view>

#include "base/clock.hpp"
#include "runtime/node/common/lease.hpp"
#include "runtime/node/common/live_drivers.hpp"
#include "runtime/node/workers/limit_watch.hpp"

namespace rlrun::node {

enum class Stream { out, err };

/// None of these calls its listener before it returns.
class Processes {
 public:
  class Listener {
   public:
    virtual ~Listener() = default;
    /// `port` is set for the first rank of a collective group.
    virtual void on_started(ActorId actor, int pid, std::uint16_t port) = 0;
    virtual void on_output(ActorId actor, Stream stream, std::string_view bytes) = 0;
    /// Comes once for each `start`, after all output, when the worker's whole process tree is gone
    /// (P3). `how` is such as "died of SIGKILL".
    virtual void on_exit(ActorId actor, const std::string& how,
                         const std::vector<CallId>& running) = 0;
  };

  virtual ~Processes() = default;
  virtual void start(wire::Kept<wire::WorkerSpec> spec, Listener& listener) = 0;
  virtual void kill(ActorId actor) = 0;
  /// Tells a service's worker to end its program in good order.
  virtual void ask_to_end(ActorId actor) { kill(actor); }
  /// While it is held, a worker that writes will wait.
  virtual void hold_output(ActorId actor, bool held) = 0;
  /// Passes on what it has written so far, unless that is held. It does call the listener.
  virtual void drain_output(ActorId actor) = 0;
  virtual void forget_drivers(const HasEnded& has_ended) = 0;
  /// Nothing before it has started, and while the lease has ended.
  [[nodiscard]] virtual std::optional<Observation> observe(ActorId actor) const = 0;
  /// At its end every worker is killed, even if the daemon is stopped. If the whole node has been
  /// stopped, they are frozen instead, until the next term. Any service may call this.
  virtual void set_lease(const LeaseTerm& term) = 0;
};

}  // namespace rlrun::node
