// A million short streams and channels, many short-lived callers, and what stays of them.
#include <map>

#include "parts.hpp"
#include "probe.hpp"
#include "processes.hpp"

namespace bench {
namespace {

struct Hub {
  static rlrun::Generator<int> pair() {
    co_yield 0;
    co_yield 1;
  }
  static int pid() { return getpid(); }
  static int daemon() { return daemon_pid(); }
};
RLRUN_ACTOR(Hub, pair, pid, daemon);

struct Visitor {
  static void visit(const rlrun::Actor<Hub>& hub, const rlrun::Channel<int>& queue) {
    queue.send(hub.call<&Hub::pid>().get());
  }
};
RLRUN_ACTOR(Visitor, visit);

constexpr int kAtOnce = 100;

/// Half of the streams are read to their end, and half are dropped.
void use_streams(const rlrun::Actor<Hub>& hub) {
  std::vector<rlrun::Stream<int>> streams(kAtOnce);
  std::ranges::generate(streams, [&] { return hub.call<&Hub::pair>(); });
  for (bool drops = false; const rlrun::Stream<int>& stream : streams) {
    drops = !drops;
    while (stream.next().get() && !drops) continue;
  }
}

rlrun::Async<> pass_one_item(rlrun::Channel<int> queue) {
  co_await queue.async_send(1);
  co_await queue.async_receive(std::chrono::hours(1));
}

void use_channels() {
  std::vector<rlrun::Channel<int>> queues(kAtOnce);
  std::ranges::generate(queues, [] { return rlrun::channel<int>({}); });
  std::vector<rlrun::Async<>> uses(kAtOnce);
  std::ranges::transform(queues, uses.begin(), pass_one_item);
  rlrun::sync_wait(rlrun::when_all(std::move(uses)));
  for (const auto& queue : queues) queue.close();
}

}  // namespace

void churn() {
  constexpr int kRounds = 10'000;
  const std::vector<rlrun::Node> nodes = rlrun::nodes();
  const auto hub = rlrun::spawn<Hub>({.on = nodes.front()});
  const auto far_hub = rlrun::spawn<Hub>({.on = nodes.back()});
  const auto queue = rlrun::channel<int>({});
  const std::map<std::string, int> watched{{"head", head_pid()},
                                           {"daemon", hub.call<&Hub::daemon>().get()},
                                           {"driver", getpid()},
                                           {"actor", hub.call<&Hub::pid>().get()}};
  for (int round = 1; round <= kRounds; ++round) {
    use_streams(round % 10 == 0 ? far_hub : hub);
    use_channels();
    if (round % 2 == 0) {
      const auto visitor = rlrun::spawn<Visitor>({.on = nodes.back()});
      visitor.call<&Visitor::visit>(hub, queue);
      queue.receive();
      visitor.kill();
    }
    if (round % (kRounds / 4) != 0) continue;
    for (const auto& [who, pid] : watched) {
      report("churn_" + who + "_mib_after_" + std::to_string(round * kAtOnce),
             static_cast<double>(status_of(pid, "RssAnon")) / 1024);
    }
  }
}

}  // namespace bench
