// A producer that could run far ahead of its consumer must leave everyone's memory flat.
#include <unistd.h>

#include <thread>

#include "driver/driver.hpp"

namespace rlrun::test {
namespace {

/// Making an item takes a few microseconds.
constexpr Duration kTimeToConsume = 500us;
constexpr std::size_t kItemBytes = 60 * kKiB;
constexpr int kItems = 8000;

struct Consumer {
  void eat(const std::string& item) {
    std::this_thread::sleep_for(kTimeToConsume);
    eaten += item.size();
  }
  void drain(const Channel<std::string>& from) {
    while (const auto item = from.receive()) eat(*item);
  }
  [[nodiscard]] std::pair<std::size_t, std::size_t> eaten_and_peak() const {
    return {eaten, memory_figure(getpid(), "VmHWM")};
  }

  std::size_t eaten = 0;
};
RLRUN_ACTOR(Consumer, eat, drain, eaten_and_peak);

void expect_peaks_below(const Actor<Consumer>& consumer, std::size_t limit) {
  const auto [eaten, peak] = consumer.call<&Consumer::eaten_and_peak>().get();
  EXPECT_EQ(eaten, kItems * kItemBytes);
  EXPECT_LT(peak, limit);
  EXPECT_LT(memory_figure(getpid(), "VmHWM"), limit);
  EXPECT_LT(memory_figure(daemon_pid(0), "VmHWM"), limit);
}

TEST(BackPressure, C4_CallsOf470MiBNeverTakeHalfOfThat) {
  if (ran_in({})) return;
  const auto consumer = spawn<Consumer>({});
  const std::string item(kItemBytes, 'x');
  for (int i = 0; i < kItems; ++i) consumer.call<&Consumer::eat>(item);
  expect_peaks_below(consumer, 235 * kMiB);
}

TEST(BackPressure, C4_LargeArgumentsCountToo) {
  const auto consumer = spawn<Consumer>({.on = self().node});
  const std::string item(4 * kMiB, 'x');
  for (int i = 0; i < 200; ++i) {
    consumer.call<&Consumer::eat>(item);
    ASSERT_LT(stored_bytes(self().node), 128 * kMiB);
  }
}

TEST(BackPressure, AChannelHoldsOnlyItsCapacity) {
  if (ran_in({})) return;
  const auto queue = channel<std::string>({.capacity = 16});
  const auto consumer = spawn<Consumer>({});
  consumer.call<&Consumer::drain>(queue);
  const std::string item(kItemBytes, 'x');
  for (int i = 0; i < kItems; ++i) queue.send(item);
  queue.close();
  expect_peaks_below(consumer, 64 * kMiB);
}

struct Flooder {
  /// Each peer is busy in here, so none works off its calls.
  [[nodiscard]] std::string flood(const Actor<Flooder>& peer, const Channel<int>& started,
                                  const Channel<int>& go) const;
  void take(const std::string& item) { last = item; }

  std::string last;
};
RLRUN_ACTOR(Flooder, flood, take);

std::string Flooder::flood(const Actor<Flooder>& peer, const Channel<int>& started,
                           const Channel<int>& go) const {
  started.send(1);
  go.receive();
  try {
    for (int i = 0; i < 2000; ++i) peer.call<&Flooder::take>(last + std::string(kItemBytes, 'x'));
  } catch (const Backlog& backlog) {
    return backlog.what();
  }
  return "";
}

TEST(BackPressure, C4_ActorsThatWaitForEachOtherGetBacklog) {
  const auto pair = spawn_group<Flooder>(2, {.name = "flooder"});
  const auto started = channel<int>({});
  const auto go = channel<int>({});
  const std::vector floods{pair[0].call<&Flooder::flood>(pair[1], started, go),
                           pair[1].call<&Flooder::flood>(pair[0], started, go)};
  started.receive();
  started.receive();
  go.close();
  EXPECT_THAT(get(floods), testing::Contains(HasSubstr("waited 60 s for flooder/")));
}

}  // namespace
}  // namespace rlrun::test
