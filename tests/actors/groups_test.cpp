#include "actors/probe.hpp"

namespace rlrun::test {
namespace {

TEST(Groups, CallAnyGoesAroundAHungMember) {
  const auto group = spawn_group<Probe>(2, {});
  group[0].call<&Probe::hang>();
  for (int i = 0; i < 10; ++i) EXPECT_EQ(group.call_any<&Probe::whoami>().get(kPatience).rank, 1);
}

TEST(Groups, WithRetryADeadMembersCallGoesToAnother) {
  const auto gate = channel<int>({});
  const auto group = spawn_group<Probe>(2, {.retry = true});
  const int victim = group[0].call<&Probe::pid>().get();
  const auto busy = group[1].call<&Probe::when_released>(gate);
  ::kill(victim, SIGSTOP);
  const auto answer = group.call_any<&Probe::whoami>();
  ::kill(victim, SIGKILL);
  gate.send(1);
  EXPECT_EQ(answer.get(kPatience).rank, 1);
}

TEST(Groups, CallsToAllFromTwoThreadsReachEveryMemberInOneOrder) {
  const auto group = spawn_group<Probe>(4, {});
  const auto send_notes = [&](int first) {
    for (int number = first; number < first + 2000; ++number) group.call_all<&Probe::note>(number);
  };
  {
    const std::jthread other(send_notes, 2000);
    send_notes(0);
  }
  const auto notes = get(group.call_all<&Probe::notes>(), kPatience);
  EXPECT_EQ(std::ranges::count(notes, notes.front()), 4);
}

TEST(Groups, MisuseIsExplained) {
  const auto group = spawn_group<Probe>(2, {});
  EXPECT_THAT(error_of<Error>([&] { group[2]; }), HasSubstr("no member 2"));
  EXPECT_THAT(error_of<Error>([&] { group.scatter<&Probe::note>(std::vector{1}); }),
              HasSubstr("1 items over a group of 2"));
  EXPECT_THAT(error_of<Error>([] { spawn_group<Probe>(0, {}); }), HasSubstr("not 0"));
}

TEST(Groups, CallAnyFillsEachMembersThreads) {
  const auto gate = channel<int>({});
  const auto group = spawn_group<Probe>(1, {.concurrency = 2});
  group.call_any<&Probe::when_released>(gate);
  EXPECT_EQ(group.call_any<&Probe::echo>(1).get(kPatience), 1);
}

struct Observer {
  [[nodiscard]] std::size_t count() const { return group.size(); }
  void grow(const std::string& name, std::size_t size) {
    find_group(name).value_or(Group<void>()).resize(size).get();
  }

  Group<Probe> group;
};
RLRUN_ACTOR(Observer, count, grow);

TEST(Groups, EveryHandleSeesAResizeWhoeverAsked) {
  const auto group = spawn_group<Probe>(1, {.name = "elastic"}, "same word");
  const auto observer = spawn<Observer>({}, group);
  EXPECT_EQ(observer.call<&Observer::count>().get(), 1);
  group[0].call<&Probe::hang>();
  const auto waiting = group.call_any<&Probe::word>();

  observer.call<&Observer::grow>("elastic", 3).get();
  EXPECT_EQ(group.size(), 3);
  EXPECT_EQ(waiting.get(kPatience), "same word");
  group.resize(2).get();
  EXPECT_EQ(observer.call<&Observer::count>().get(), 2);
  observer.kill();
  EXPECT_EQ(group[1].call<&Probe::whoami>().get().rank, 1);
  EXPECT_FALSE(find<Probe>("elastic/2").has_value());
  EXPECT_FALSE(find_group("nobody").has_value());
}

TEST(Groups, ALeavingMemberFinishesItsCalls) {
  const auto gate = channel<int>({});
  const auto group = spawn_group<Probe>(2, {});
  const auto leaver = group[1];
  const std::vector calls{leaver.call<&Probe::when_released>(gate), leaver.call<&Probe::echo>(2)};
  const auto shrunk = group.resize(1);
  const auto regrown = group.resize(2);
  EXPECT_THROW(shrunk.get(200ms), Timeout);
  gate.send(1);
  EXPECT_THAT(get(calls), ElementsAre(1, 2));
  regrown.get(kPatience);
  EXPECT_THAT(error_of<ActorDied>([&] { leaver.call<&Probe::echo>(3).get(); }),
              HasSubstr("left its group"));
  EXPECT_EQ(group[1].call<&Probe::echo>(4).get(), 4);
}

}  // namespace
}  // namespace rlrun::test
