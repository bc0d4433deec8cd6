#include "runtime/head/drivers.hpp"

namespace rlrun::head {

Drivers::Driver* Drivers::find(DriverId driver) {
  const auto found = drivers_.find(driver);
  return found == drivers_.end() ? nullptr : &found->second;
}

void Drivers::tell(DriverId driver, const Event& event) {
  const Driver* listener = find(driver);
  if (listener == nullptr) return;
  links_.send(listener->link, [&](wire::Builder message) {
    auto body = message.initEvent();
    body.setKind(wire::text(event.kind));
    body.setActor(wire::text(event.actor));
    body.setNode(wire::text(event.node));
    body.setText(wire::text(event.text));
  });
}

void Drivers::tell_all(const Event& event) {
  for (const auto& [id, driver] : drivers_) tell(id, event);
}

}  // namespace rlrun::head
