#include <rlrun/supervisor.hpp>

#include "actors/core/process.hpp"

namespace rlrun {

Supervisor supervise(SupervisorSpec spec) {
  if (spec.max_restarts < 0 || spec.within < Duration::zero() || spec.backoff < Duration::zero()) {
    throw Error("a supervisor's max_restarts, within and backoff cannot be negative");
  }
  auto& process = detail::Process::get();
  Supervisor supervisor;
  process.ask(process.control, [&](wire::Builder message) {
    auto body = message.initSupervise();
    body.setDriver(raw(process.driver));
    body.setId(supervisor.id = raw(process.ids.next<SupervisorId>()));
    body.setStrategy(static_cast<wire::Supervise::Strategy>(spec.strategy));
    body.setMaxRestarts(spec.max_restarts);
    body.setWithin(spec.within.count());
    body.setBackoff(spec.backoff.count());
    body.setParent(spec.parent.value_or(Supervisor{}).id);
  });
  return supervisor;
}

}  // namespace rlrun
