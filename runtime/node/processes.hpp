// Worker processes, as the daemon's protocol sees them. A simulation passes its own.
#pragma once

#include <string>
#include <string_view>

#include "base/ids.hpp"
#include "runtime/wire/frame.hpp"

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
    /// Comes once for each `start`, after all output. `how` is such as "died of SIGKILL".
    virtual void on_exit(ActorId actor, const std::string& how) = 0;
  };

  virtual ~Processes() = default;
  virtual void start(wire::Kept<wire::WorkerBrief> brief, Listener& listener) = 0;
  virtual void kill(ActorId actor) = 0;
  /// While it is held, a worker that writes will wait.
  virtual void hold_output(ActorId actor, bool held) = 0;
  virtual void on_driver_ended(DriverId driver) = 0;
};

}  // namespace rlrun::node
