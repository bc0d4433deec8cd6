// Where the services of the head and of a node daemon run.
//
// 1. Each service is one CAF actor: its messages, timers and posted actions take turns, so it
//    needs no lock, and a service that blocks holds up no other.
// 2. A service sees only an `Io`, so the same code runs on real links and in a test.
#pragma once

#include <memory>

#include "runtime/link/links.hpp"

namespace rlrun::service {

class Host {
 public:
  enum class Mode {
    threads,
    by_hand,  ///< Nothing happens outside `run`, and time stands still outside `advance`.
  };

  /// With threads, `links` must be safe to call from any of them.
  Host(link::Links& links, Mode mode);
  ~Host();

  /// The world as a new service sees it. It lasts as long as the host.
  link::Io& add_service();

  /// Delivers messages until there are none. False if there was none to begin with.
  bool run();
  void advance(Duration time);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace rlrun::service
