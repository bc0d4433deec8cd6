// Reports cluster events, such as an actor's death, to the cluster's log and to drivers.
#pragma once

#include "runtime/head/tables/actor_record.hpp"
#include "runtime/head/tables/drivers.hpp"
#include "runtime/logs/cluster_log.hpp"

namespace rlrun::head {

class EventLog {
 public:
  EventLog(std::function<void(logs::Entry)> log, Drivers& drivers)
      : log_(std::move(log)), drivers_(drivers) {}

  /// Logs an event without sending it to any driver.
  void log(const Drivers::Event& event) const {
    log_({event.actor.empty() ? "rlrun" : event.actor, event.node, logs::Stream::event,
          event.kind + ": " + event.text});
  }
  /// Logs an event about `actor` and sends it to the actor's driver.
  void announce(const Actor& actor, const char* kind, const std::string& text) {
    const Drivers::Event event{kind, actor.name, actor.state->node, text};
    log(event);
    drivers_.tell(actor.driver, event);
  }
  /// Logs an event and sends it to every driver.
  void announce_to_all(const Drivers::Event& event) {
    log(event);
    drivers_.tell_all(event);
  }

 private:
  std::function<void(logs::Entry)> log_;
  Drivers& drivers_;
};

}  // namespace rlrun::head
