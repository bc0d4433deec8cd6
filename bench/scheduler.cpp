// The scheduler alone, with 40,000 actors on 2,000 simulated nodes.
#include "placement/scheduler.hpp"

#include "measure.hpp"

namespace bench {
namespace {

using namespace rlrun;
using namespace rlrun::placement;

constexpr std::uint64_t kNodes = 2000;
constexpr std::uint64_t kActors = 40'000;

Scheduler make_cluster() {
  Scheduler scheduler;
  for (std::uint64_t id = 1; id <= kNodes; ++id) {
    NodeResources offer =
        make_offer({"node" + std::to_string(id), 96, 1'000'000 * kMiB}, {}, {.gpus = 8});
    offer.node.id = id;
    offer.network_switch = std::to_string(id / 32);
    scheduler.add_node(offer);
  }
  return scheduler;
}

void expect_all_placed(std::size_t placed, std::size_t asked) {
  if (placed != asked) throw std::runtime_error("only " + std::to_string(placed) + " were placed");
}

/// Four kinds, which take seven GPUs of each node's eight. There is a decision after each.
double one_at_a_time() {
  const std::vector<Resources> kinds{
      {4, 1}, {2, 0.25}, {1, 0.15}, {.cpus = 8, .memory = 1000 * kMiB}};
  Scheduler scheduler = make_cluster();
  std::size_t placed = 0;
  const double seconds = seconds_of([&] {
    for (std::uint64_t id = 1; id <= kActors; ++id) {
      const Request request{kinds[id % kinds.size()]};
      if (!scheduler.why_infeasible(request)) scheduler.ask({RequestId{id}, "actor", id}, request);
      placed += scheduler.decide().granted.size();
    }
  });
  expect_all_placed(placed, kActors);
  return seconds;
}

double one_group(Placement strategy) {
  const GroupRequest request{std::vector<Resources>(kActors, {4, 0.25}), strategy};
  Scheduler scheduler = make_cluster();
  return seconds_of([&] {
    if (!scheduler.why_infeasible(request)) scheduler.ask({RequestId{1}, "group", 1}, request);
    expect_all_placed(scheduler.decide().granted.size(), 1);
  });
}

}  // namespace
}  // namespace bench

int main() {
  using namespace bench;
  report("place_40000_actors_s", median_of(3, one_at_a_time));
  report("pack_40000_bundles_s", median_of(3, [] { return one_group(Placement::pack); }));
  report("spread_40000_bundles_s", median_of(3, [] { return one_group(Placement::spread); }));
}
