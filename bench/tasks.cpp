// A million tasks, all queued before the first may run.
#include <rlrun/rlrun.hpp>

#include <sys/resource.h>

#include <numeric>

#include "measure.hpp"

namespace bench {
namespace {

constexpr long kTasks = 1'000'000;

long same(long number) { return number; }
RLRUN_TASK(same);

struct Blocker {};
RLRUN_ACTOR(Blocker);

void measure() {
  const auto blocker =
      rlrun::spawn<Blocker>({.resources = {.cpus = rlrun::self().node.resources.cpus}});
  std::vector<rlrun::Ref<long>> results(kTasks);
  report("queue_a_million_tasks_s", seconds_of([&] {
           std::ranges::generate(results,
                                 [next = 0L]() mutable { return rlrun::task<&same>(next++); });
         }));
  report("run_them_s", seconds_of([&] {
           blocker.kill();
           const std::vector<long> values = rlrun::get(results);
           if (std::accumulate(values.begin(), values.end(), 0L) != kTasks * (kTasks - 1) / 2) {
             throw std::runtime_error("a result is wrong");
           }
         }));
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  report("drivers_peak_mib", static_cast<double>(usage.ru_maxrss) / 1024);
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  return rlrun::run_main(argc, argv, [](const rlrun::Session& /*session*/) { bench::measure(); });
}
