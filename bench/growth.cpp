// What each unit of work costs, at one size and at ten times that.
#include <thread>

#include "parts.hpp"
#include "probe.hpp"

namespace bench {
namespace {

long same(long number) { return number; }
RLRUN_TASK(same);

struct Blocker {
  void take(const rlrun::Channel<int>& gate) { passed += gate.receive().value_or(0); }
  void pass() { ++passed; }
  long passed = 0;
};
RLRUN_ACTOR(Blocker, take, pass);

void start_call_and_kill_actors(int count) {
  const auto actors = rlrun::spawn_group<Probe>(count, {});
  rlrun::get(actors.call_all<&Probe::nop>());
  for (int rank = 0; rank < count; ++rank) actors[rank].kill();
}

void queue_and_run_calls(int count) {
  const auto blocker = rlrun::spawn<Blocker>({});
  const auto gate = rlrun::channel<int>({"gate", 1});
  blocker.call<&Blocker::take>(gate);
  std::vector<rlrun::Ref<void>> results(count);
  std::ranges::generate(results, [&] { return blocker.call<&Blocker::pass>(); });
  gate.close();
  rlrun::get(results);
  blocker.kill();
}

void queue_and_run_tasks(int count) {
  const auto blocker =
      rlrun::spawn<Blocker>({.resources = {.cpus = rlrun::self().node.resources.cpus}}).pinned();
  std::vector<rlrun::Ref<long>> results(count);
  std::ranges::generate(results, [next = 0L]() mutable { return rlrun::task<&same>(next++); });
  blocker.kill();
  const std::vector<long> values = rlrun::get(results);
  if (std::accumulate(values.begin(), values.end(), 0L) != long{count} * (count - 1) / 2) {
    throw std::runtime_error("a result is wrong");
  }
}

void put_and_free_objects(int count) {
  const std::vector<std::byte> source(std::size_t{65} * 1024);
  const std::size_t before = rlrun::stored_bytes(rlrun::self().node);
  std::vector<rlrun::Ref<rlrun::Buffer>> held(count);
  std::ranges::generate(held, [&] { return put_bytes(source); });
  held.clear();
  while (rlrun::stored_bytes(rlrun::self().node) > before) std::this_thread::yield();
}

void measure_growth(const std::string& unit, int fewer, void (*work)(int)) {
  for (const int count : {fewer, 10 * fewer}) {
    const double seconds = median_of(3, [&] { return seconds_of([&] { work(count); }); });
    report("us_per_" + unit + "_of_" + std::to_string(count), 1e6 * seconds / count);
  }
}

}  // namespace

void growth() {
  measure_growth("actor", 100, start_call_and_kill_actors);
  // Past some 260,000 unanswered calls the caller waits, and would never open the gate.
  measure_growth("queued_call", 20'000, queue_and_run_calls);
  measure_growth("queued_task", 100'000, queue_and_run_tasks);
  measure_growth("live_object", 1000, put_and_free_objects);
}

void all_nodes() {
  const std::vector<rlrun::Node> nodes = rlrun::nodes();
  const std::vector<std::byte> source(kMiB);
  const auto visit = [&] {
    const auto object = put_bytes(source);
    std::vector<rlrun::Ref<void>> read;
    read.reserve(nodes.size());
    for (const rlrun::Node& node : nodes) {
      read.push_back(rlrun::spawn<Probe>({.on = node}).call<&Probe::read>(object));
    }
    rlrun::get(read);
  };
  report("us_per_node_of_" + std::to_string(nodes.size()),
         1e6 * median_of(3, [&] { return seconds_of(visit); }) / static_cast<double>(nodes.size()));
}

}  // namespace bench
