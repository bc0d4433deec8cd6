// Calls among more actors than there are cores.

#include "parts.hpp"
#include "probe.hpp"

namespace bench {
namespace {

struct Caller {
  /// To each target in turn.
  double call_rate(const rlrun::Group<Probe>& targets) {
    std::vector<rlrun::Actor<Probe>> each;
    each.reserve(targets.size());
    for (std::size_t rank = 0; rank < targets.size(); ++rank) each.push_back(targets[rank]);
    return pipelined_rate([&] { return each[++turn % each.size()].call<&Probe::nop>(); });
  }
  std::size_t turn = 0;
};
RLRUN_ACTOR(Caller, call_rate);

}  // namespace

void crowds() {
  const auto targets = rlrun::spawn_group<Probe>(8, {});
  rlrun::get(targets.call_all<&Probe::nop>());
  report("one_to_many_per_s", Caller{}.call_rate(targets));
  const auto callers = rlrun::spawn_group<Caller>(4, {}).pinned();
  const std::vector<double> rates = rlrun::get(callers.call_all<&Caller::call_rate>(targets));
  report("many_to_many_per_s", std::accumulate(rates.begin(), rates.end(), 0.0));
}

}  // namespace bench
