// Calls and objects, measured as ray_peer.py measures Ray's. The actor is on the last node.
#include <rlrun/rlrun.hpp>

#include <cstring>
#include <deque>
#include <numeric>
#include <thread>

#include "measure.hpp"

namespace bench {
namespace {

constexpr double kWindowSeconds = 1.5;
constexpr int kInFlight = 1000;
constexpr int kTopUp = 100;
constexpr std::size_t kLarge = 256 * kMiB;

struct Probe {
  void nop() { ++calls; }
  double time_get(const rlrun::Ref<rlrun::Buffer>& object) {
    return seconds_of([&] { calls += object.get().bytes().size(); });
  }

  std::size_t calls = 0;
};
RLRUN_ACTOR(Probe, nop, time_get);

void nop_task() {}
RLRUN_TASK(nop_task);

/// Of each call of `action`, back to back for one window.
std::vector<double> durations(const auto& action, int warm_up) {
  for (int i = 0; i < warm_up; ++i) action();
  std::vector<double> samples;
  double total = 0;
  while (total < kWindowSeconds) total += samples.emplace_back(seconds_of(action));
  return samples;
}

double pipelined_rate(const auto& submit) {
  std::deque<rlrun::Ref<void>> pending(kInFlight);
  std::ranges::generate(pending, submit);
  const auto samples = durations(
      [&] {
        rlrun::get(std::vector(pending.begin(), pending.begin() + kTopUp));
        pending.erase(pending.begin(), pending.begin() + kTopUp);
        std::generate_n(std::back_inserter(pending), kTopUp, submit);
      },
      10);
  rlrun::get(std::vector(pending.begin(), pending.end()));
  return kTopUp * static_cast<double>(samples.size()) /
         std::accumulate(samples.begin(), samples.end(), 0.0);
}

void measure_calls(const rlrun::Actor<Probe>& probe) {
  const auto trips = durations([&] { probe.call<&Probe::nop>().get(); }, 300);
  report("actor_call_sync_p50_us", 1e6 * percentile(trips, 0.5));
  report("actor_call_sync_p99_us", 1e6 * percentile(trips, 0.99));
  report("actor_calls_async_per_s", pipelined_rate([&] { return probe.call<&Probe::nop>(); }));
  report("tasks_async_per_s", pipelined_rate([] { return rlrun::task<&nop_task>(); }));
}

void measure_objects(const rlrun::Actor<Probe>& probe) {
  const std::vector<std::byte> source(kLarge, std::byte{1});
  std::vector<rlrun::Ref<rlrun::Buffer>> objects;
  const auto put_rate = [&] {
    return 0.25 / seconds_of([&] {
             rlrun::MutableBuffer buffer = rlrun::allocate(kLarge);
             std::memcpy(buffer.bytes().data(), source.data(), kLarge);
             objects.push_back(std::move(buffer).seal());
           });
  };
  const auto get_seconds = [&] {
    return median_of(5, [&, next = objects.begin()]() mutable {
      return probe.call<&Probe::time_get>(*next++).get();
    });
  };
  const std::vector<rlrun::Node> nodes = rlrun::nodes();
  report("put_large_fresh_gib_per_s", median_of(5, put_rate));
  if (nodes.size() > 1) report("get_large_remote_fresh_gib_per_s", 0.25 / get_seconds());

  objects.clear();
  for (const rlrun::Node& node : nodes) {
    while (rlrun::stored_bytes(node) >= kLarge) std::this_thread::yield();
  }
  report("put_large_gib_per_s", median_of(5, put_rate));
  if (nodes.size() == 1) return report("get_large_local_us", 1e6 * get_seconds());
  report("get_large_remote_gib_per_s", 0.25 / get_seconds());
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  return rlrun::run_main(argc, argv, [](const rlrun::Session& /*session*/) {
    using namespace bench;
    const auto probe = rlrun::spawn<Probe>({.on = rlrun::nodes().back()});
    measure_calls(probe);
    measure_objects(probe);
    report("actor_start_ms",
           1e3 * median_of(3, [] {
             return seconds_of([] { rlrun::spawn<Probe>({}).call<&Probe::nop>().get(); });
           }));
  });
}
