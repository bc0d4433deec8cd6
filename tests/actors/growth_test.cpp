// What has ended must leave nothing behind. bench/churn.cpp does the same with a million of each.
#include <unistd.h>

#include "driver/driver.hpp"

namespace rlrun::test {
namespace {

struct Fountain {
  static Generator<int> drops(int count) {
    for (int drop = 0; drop < count; ++drop) co_yield drop;
  }
  static Async<void> nap() { co_await sleep(1h); }
  static int pid() { return getpid(); }
};
RLRUN_ACTOR(Fountain, drops, nap, pid);

int same(int number) { return number; }
RLRUN_TASK(same);

/// Expects that `count` more rounds, after as many to warm up, cost each process under 512 KiB.
void expect_flat(const std::vector<int>& pids, int count, const Action& round) {
  std::vector<std::size_t> before;
  for (int i = 0; i < count; ++i) round();
  before.reserve(pids.size());
  for (const int pid : pids) before.push_back(memory_figure(pid, "RssAnon"));
  for (int i = 0; i < count; ++i) round();
  for (std::size_t index = 0; index < pids.size(); ++index) {
    EXPECT_LT(memory_figure(pids[index], "RssAnon"), before[index] + 512 * kKiB) << index;
  }
}

TEST(Growth, StreamsAndCancelledCoroutinesAreFreed) {
  const auto fountain = spawn<Fountain>({.on = self().node, .call_limit = 1h});
  expect_flat({getpid(), fountain.call<&Fountain::pid>().get()}, 10'000, [&] {
    const auto napping = fountain.call<&Fountain::nap>();
    for (const int drop : fountain.call<&Fountain::drops>(2)) ASSERT_LT(drop, 2);
    ASSERT_EQ(fountain.call<&Fountain::drops>(3).next().get(), 0);
    napping.cancel();
  });
}

TEST(Growth, ASleepThatLosesARaceIsFreed) {
  expect_flat({getpid()}, 10'000, [] { ASSERT_EQ(sync_wait(when_any(sleep(1h), put(1))), 1); });
}

TEST(Growth, ClosedAndDrainedChannelsAreFreed) {
  if (ran_in({})) return;
  expect_flat({getpid(), daemon_pid(0)}, 5000, [] {
    const auto queue = channel<int>({});
    queue.send(1, 1h);
    queue.close();
    ASSERT_EQ(queue.receive(1h), 1);
    ASSERT_EQ(queue.receive(), std::nullopt);
    ASSERT_THROW(queue.send(2), Closed);
  });
}

TEST(Growth, IdleTaskPoolsAreFreed) {
  // Each name has a pool of its own. No worker starts, since the argument has failed.
  const Ref<int> failed = Promise<int>().ref();
  int number = 0;
  expect_flat({getpid()}, 200, [&] {
    for (int i = 0; i < 20; ++i) task<&same>({.name = std::to_string(++number)}, failed);
    sleep(1ms).get();
  });
}

}  // namespace
}  // namespace rlrun::test
