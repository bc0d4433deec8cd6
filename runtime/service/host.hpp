// Where the services of the head and of a node daemon run.
//
// 1. Each service is one CAF actor: its messages, timers and posted actions take turns, so it
//    needs no lock, and a service that blocks holds up no other.
// 2. A service sees only an `Io`, so the same code runs on real links and in a simulation.
#pragma once

#include <memory>

#include "runtime/link/links.hpp"

namespace rlrun::service {

class Host {
 public:
  enum class Mode {
    threads,
    by_hand,  ///< Nothing happens outside `step`, and time stands still outside `advance`.
  };

  explicit Host(Mode mode);
  ~Host();

  /// The world as a new service sees it, which lasts as long as the host. With threads, `links`
  /// must be safe to call from any of them.
  link::Io& add_service(link::Links& links);

  // The rest is for `by_hand`.

  /// Nothing of that service runs again, as if its process had been killed.
  static void stop(link::Io& service);
  /// Between these, that service and its clock stand still, as if its process had been stopped.
  static void pause(link::Io& service);
  static void resume(link::Io& service);
  /// Gives a turn to one of the services that have something to do, chosen by `pick`. False if none
  /// has. What the service throws comes out here.
  bool step(std::uint64_t pick = 0);
  [[nodiscard]] TimePoint now() const;
  [[nodiscard]] TimePoint next_timer() const;
  void advance(Duration time);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace rlrun::service
