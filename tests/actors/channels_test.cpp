#include <numeric>

#include "actors/holder.hpp"
#include "actors/probe.hpp"

namespace rlrun::test {
namespace {

using Item = std::pair<int, int>;

struct Party {
  void produce(const Channel<Item>& to, int count) const {
    for (int i = 0; i < count; ++i) to.send({rank, i});
  }
  [[nodiscard]] std::vector<Item> consume(const Channel<Item>& from) const {
    std::vector<Item> items;
    while (const auto item = from.receive()) items.push_back(*item);
    return items;
  }
  [[nodiscard]] Channel<int> open() const {
    return channel<int>({.name = "remote", .capacity = rank + 1U});
  }

  int rank = self().rank;
};
RLRUN_ACTOR(Party, produce, consume, open);

TEST(Channels, EachItemArrivesOnceAndEachSendersInOrder) {
  const auto queue = channel<Item>({.capacity = 4});
  const auto consumed = spawn_group<Party>(2, {}).call_all<&Party::consume>(queue);
  get(spawn_group<Party>(3, {}).call_all<&Party::produce>(queue, 500));
  queue.close();
  std::multiset<Item> all;
  for (const std::vector<Item>& items : get(consumed)) {
    std::map<int, int> last;
    for (const auto& [sender, number] : items) {
      EXPECT_LE(std::exchange(last[sender], number), number);
    }
    all.insert(items.begin(), items.end());
  }
  EXPECT_EQ(all.size(), 1500);
  EXPECT_EQ(std::set(all.begin(), all.end()).size(), 1500);
}

TEST(Channels, WhatTimesOutDidNotHappen) {
  const auto queue = channel<int>({.name = "replay"});
  EXPECT_EQ(error_of<Timeout>([&] { queue.receive(10ms); }), "channel replay stayed empty");
  queue.send(1, 0ms);
  EXPECT_THAT(error_of<Timeout>([&] { queue.send(2, 10ms); }), HasSubstr("replay stayed full"));
  EXPECT_EQ(queue.receive(0ms), 1);
  EXPECT_THROW(queue.receive(0ms), Timeout);
}

TEST(Channels, AClosedOneGivesUpWhatItHoldsAndTakesNoMore) {
  const auto queue = channel<Item>({.name = "replay"});
  queue.send({9, 9});
  const auto blocked = spawn<Party>({}).call<&Party::produce>(queue, 1);
  queue.close();
  EXPECT_THAT(error_of<RemoteError>([&] { blocked.get(); }), HasSubstr("replay is closed"));
  EXPECT_THROW(queue.send({}), Closed);
  EXPECT_EQ(queue.receive(), Item(9, 9));
  EXPECT_EQ(queue.receive(), std::nullopt);
}

TEST(Channels, OutliveTheirMakerAndAWaitingReceiver) {
  const auto maker = spawn<Party>({});
  const auto queue = maker.call<&Party::open>().get();
  maker.kill();
  const auto receiver = spawn<Probe>({.on = nodes()[0]});
  EXPECT_THROW(receiver.call<&Probe::when_released>(queue).get(200ms), Timeout);
  receiver.kill();
  queue.send(5);
  EXPECT_EQ(queue.receive(kPatience), 5);
}

TEST(Channels, AreLostWithTheirNode) {
  if (ran_in({.nodes = 3, .flags = {"--node-timeout", "2"}})) return;
  const auto all = nodes();
  for (const auto& [node, signal] : {Item{1, SIGKILL}, Item{2, SIGSTOP}}) {
    const auto queue = spawn<Party>({.on = all[node]}).call<&Party::open>().get();
    EXPECT_THROW(queue.receive(0ms), Timeout);
    const int daemon = daemon_pid(node);
    ::kill(daemon, signal);
    EXPECT_THAT(error_of<ObjectLost>([&] { queue.receive(); }),
                HasSubstr("channel remote is lost with its node"));
    if (signal == SIGSTOP) ::kill(daemon, SIGKILL);
  }
}

TEST(Channels, MisuseIsExplained) {
  EXPECT_THAT(error_of<Error>([] { std::ignore = channel<int>({.capacity = 0}); }),
              HasSubstr("at least 1"));
  EXPECT_THAT(error_of<Error>([] { Channel<int>().send(1); }), HasSubstr("empty"));
}

}  // namespace
}  // namespace rlrun::test
