// Putting objects, and reading them on their node and on another.
#include <thread>

#include "parts.hpp"
#include "probe.hpp"

namespace bench {
namespace {

using Objects = std::vector<rlrun::Ref<rlrun::Buffer>>;

void free_all(Objects& objects) {
  objects.clear();
  for (const rlrun::Node& node : rlrun::nodes()) {
    while (rlrun::stored_bytes(node) >= kLarge) std::this_thread::yield();
  }
  // Every side pauses so. The store may still be preparing a segment for one more put, which would
  // take a core from the next case.
  std::this_thread::sleep_for(std::chrono::milliseconds(1500));
}

void measure_small() {
  constexpr int kCount = 5000;
  const std::string payload(1024, 'x');
  std::vector<rlrun::Ref<std::string>> refs(kCount);
  report("put_small_per_s", kCount / seconds_of([&] {
                              std::ranges::generate(refs, [&] { return rlrun::put(payload); });
                            }));
  report("get_small_per_s", kCount / seconds_of([&] {
                              for (const auto& ref : refs) ref.get();
                            }));
}

void measure_large(const rlrun::Actor<Probe>& probe) {
  const std::vector<std::byte> source(kLarge, std::byte{1});
  Objects held;
  const auto put_rate = [&] {
    return 0.25 / seconds_of([&] { held.push_back(put_bytes(source)); });
  };
  report("put_large_fresh_gib_per_s", median_of(5, put_rate));
  free_all(held);
  report("put_large_gib_per_s", median_of(5, put_rate));
  report("get_large_us", 1e6 * median_of(5, [&, next = held.begin()]() mutable {
                           return probe.call<&Probe::time_get>(*next++).get();
                         }));
}

}  // namespace

void objects() {
  const auto probe = rlrun::spawn<Probe>({});
  probe.call<&Probe::nop>().get();
  measure_small();
  const std::vector<std::byte> source(kMiB, std::byte{1});
  report("put_and_read_mib_per_s",
         rate_of([&] { probe.call<&Probe::read>(put_bytes(source)).get(); }, 20));
  measure_large(probe);
}

void objects_across() {
  const auto probe = rlrun::spawn<Probe>({.on = rlrun::nodes().back()});
  const std::vector<std::byte> source(kGiB, std::byte{1});
  const auto fetch_rate = [&] {
    Objects held{put_bytes(source)};
    const double rate = 1 / probe.call<&Probe::time_get>(held[0]).get();
    free_all(held);
    return rate;
  };
  report("fetch_fresh_gib_per_s", fetch_rate());
  report("fetch_gib_per_s", median_of(3, fetch_rate));
}

}  // namespace bench
