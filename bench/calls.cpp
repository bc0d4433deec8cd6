// Empty calls and tasks.

#include "parts.hpp"
#include "probe.hpp"

namespace bench {
namespace {

void nop_task() {}
RLRUN_TASK(nop_task);

void measure_calls(const std::string& prefix) {
  const auto probe = rlrun::spawn<Probe>({.on = rlrun::nodes().back()});
  report_round_trip(prefix + "call", [&] { probe.call<&Probe::nop>().get(); });
  report(prefix + "calls_per_s", pipelined_rate([&] { return probe.call<&Probe::nop>(); }));
}

void measure_chain() {
  const auto links = rlrun::spawn_group<Probe>(4, {});
  const auto through = [&] {
    rlrun::Ref<long> value = links[0].call<&Probe::next>(0L);
    for (std::size_t link = 1; link < 4; ++link) value = links[link].call<&Probe::next>(value);
    if (value.get() != 4) throw std::runtime_error("the chain's result is wrong");
  };
  report("chain_us", 1e6 * percentile(durations(through, 300), 0.5));
}

}  // namespace

void calls() {
  measure_calls("");
  report("tasks_per_s", pipelined_rate([] { return rlrun::task<&nop_task>(); }));
  measure_chain();
}

void calls_across() { measure_calls("remote_"); }

}  // namespace bench
