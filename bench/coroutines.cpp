// Calls of coroutines, streams, and the memory of open calls.
#include "parts.hpp"
#include "probe.hpp"
#include "processes.hpp"

namespace bench {
namespace {

struct Sleeper {
  void nop() { ++calls; }
  rlrun::Async<> async_nop() {
    ++calls;
    co_return;
  }
  rlrun::Async<> doze() {
    ++calls;
    co_await rlrun::sleep(std::chrono::hours(1));
  }
  rlrun::Generator<long> count() {
    for (;;) co_yield calls++;
  }
  [[nodiscard]] long started() const { return calls; }
  static int pid() { return getpid(); }

  long calls = 0;
};
RLRUN_ACTOR(Sleeper, nop, async_nop, doze, count, started, pid);

void measure_stream(const std::string& prefix) {
  constexpr int kItemsAtOnce = 100;
  const auto stream = rlrun::spawn<Sleeper>({.on = rlrun::nodes().back()}).call<&Sleeper::count>();
  long expected = 0;
  const auto read = [&] {
    for (int item = 0; item < kItemsAtOnce; ++item) {
      if (stream.next().get() != expected++) throw std::runtime_error("an item is wrong");
    }
  };
  report(prefix + "stream_items_per_s", kItemsAtOnce * rate_of(read, 10));
}

/// Reports how much the caller and the actor grow together.
void measure_open_calls() {
  constexpr int kCalls = 100'000;
  const auto sleeper = rlrun::spawn<Sleeper>({.max_open_calls = kCalls + 1});
  const int pid = sleeper.call<&Sleeper::pid>().get();
  const auto kib = [&] { return status_of(pid, "RssAnon") + status_of(getpid(), "RssAnon"); };
  const long before = kib();
  std::vector<rlrun::Ref<void>> open(kCalls);
  std::ranges::generate(open, [&] { return sleeper.call<&Sleeper::doze>(); });
  if (sleeper.call<&Sleeper::started>().get() != kCalls)
    throw std::runtime_error("some are not open");
  report("open_calls_mib", static_cast<double>(kib() - before) / 1024);
  sleeper.kill();
}

}  // namespace

void coroutines() {
  const auto sleeper = rlrun::spawn<Sleeper>({});
  report_round_trip("beside_async_call", [&] { sleeper.call<&Sleeper::nop>().get(); });
  report_round_trip("async_call", [&] { sleeper.call<&Sleeper::async_nop>().get(); });
  report("async_calls_per_s", pipelined_rate([&] { return sleeper.call<&Sleeper::async_nop>(); }));
  measure_stream("");
  measure_open_calls();
}

void stream_across() { measure_stream("remote_"); }

}  // namespace bench
