// The actor that most cases call.
#pragma once

#include <rlrun/rlrun.hpp>

#include <unistd.h>

#include <algorithm>
#include <deque>
#include <vector>

#include "measure.hpp"

namespace bench {

/// Calls a second, with up to 1,000 in flight, topped up 100 at a time.
double pipelined_rate(const auto& submit) {
  constexpr int kInFlight = 1000;
  constexpr int kTopUp = 100;
  std::deque<rlrun::Ref<void>> pending(kInFlight);
  std::ranges::generate(pending, submit);
  const double rate = rate_of(
      [&] {
        rlrun::get(std::vector(pending.begin(), pending.begin() + kTopUp));
        pending.erase(pending.begin(), pending.begin() + kTopUp);
        std::generate_n(std::back_inserter(pending), kTopUp, submit);
      },
      10);
  rlrun::get(std::vector(pending.begin(), pending.end()));
  return kTopUp * rate;
}

struct Probe {
  void nop() { ++calls; }
  long next(long number) { return ++calls, number + 1; }
  [[nodiscard]] int pid() const { return own; }
  /// Reads a byte of each page.
  void read(const rlrun::Buffer& buffer) {
    const auto bytes = buffer.bytes();
    for (std::size_t at = 0; at < bytes.size(); at += 4096)
      calls += static_cast<std::size_t>(bytes[at]);
  }
  double time_get(const rlrun::Ref<rlrun::Buffer>& object) {
    rlrun::Buffer buffer;
    const double seconds = seconds_of([&] { buffer = object.get(); });
    calls += buffer.bytes().size();
    return seconds;
  }
  std::size_t calls = 0;
  int own = getpid();
};
RLRUN_ACTOR(Probe, nop, next, pid, read, time_get);

using rlrun::put_bytes;

/// From a SIGKILL to the next answer. The victim must be on this node.
double seconds_to_restart(const rlrun::Actor<Probe>& victim);

}  // namespace bench
