// The host that runs the internal services of the head or of a node daemon.
//
// 1. Each service is one CAF actor. It handles its messages, timers and posted actions one at a
//    time, so it needs no lock, and a service that blocks holds up no other.
// 2. A service reaches the network and the clock only through an `Io`, so the same code runs on a
//    real network and in a simulation.
#pragma once

#include <memory>

#include "runtime/link/links.hpp"

namespace rlrun::service {

/// The CAF actor system that runs one process's services, on threads or stepped by a simulation.
class Host {
 public:
  enum class Mode {
    threads,
    by_hand,  ///< For simulations: services run only in `step`, and time passes only in `advance`.
  };

  explicit Host(Mode mode);
  ~Host();

  /// Adds a service, and returns its `Io`, which lives as long as the host. With `Mode::threads`,
  /// `links` must be thread-safe.
  link::Io& add_service(link::Links& links);

  // The remaining functions are only for simulations (`Mode::by_hand`).

  /// Stops a service for good, as if its process had been killed.
  static void stop(link::Io& service);
  /// Freezes a service and its clock until `resume` is called, to simulate a SIGSTOP of its
  /// process.
  static void pause(link::Io& service);
  static void resume(link::Io& service);
  /// Runs one service that has pending work; `pick` selects which. Returns false if no service has
  /// work. Rethrows any exception from the service.
  bool step(std::uint64_t pick = 0);
  [[nodiscard]] TimePoint now() const;
  [[nodiscard]] TimePoint next_timer() const;
  void advance(Duration time);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace rlrun::service
