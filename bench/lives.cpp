// Starting a cluster, an actor and a placement group.
#include <csignal>
#include <iostream>

#include "parts.hpp"
#include "probe.hpp"

namespace bench {

void lives(std::chrono::steady_clock::time_point start) {
  const auto first_answer = [] { rlrun::spawn<Probe>({}).call<&Probe::nop>().get(); };
  first_answer();
  const std::chrono::duration<double, std::milli> started =
      std::chrono::steady_clock::now() - start;
  report("cluster_start_ms", started.count());
  report("actor_start_ms", 1e3 * median_of(3, [&] { return seconds_of(first_answer); }));

  const auto victim =
      rlrun::spawn<Probe>({.supervisor = rlrun::supervise({.backoff = {}}), .retry = true});
  report("actor_restart_ms", 1e3 * median_of(3, [&] { return seconds_to_restart(victim); }));
  report("placement_groups_per_s", rate_of([] { rlrun::reserve({{{.cpus = 0.001}}}).wait(); }, 5));
}

double seconds_to_restart(const rlrun::Actor<Probe>& victim) {
  const int pid = victim.call<&Probe::pid>().get();
  return seconds_of([&] {
    kill(pid, SIGKILL);
    while (victim.call<&Probe::pid>().get() == pid) continue;
  });
}

void idle() {
  rlrun::spawn<Probe>({}).call<&Probe::nop>().get();
  std::cout << "ready\n" << std::flush;
  std::cin.ignore();
}

}  // namespace bench
