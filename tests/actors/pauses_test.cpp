// Processes that are stopped for longer than --node-timeout.
#include "actors/holder.hpp"
#include "actors/probe.hpp"

namespace rlrun::test {
namespace {

TEST(Pauses, S7_WhileOnlyTheHeadIsStoppedActorsWorkAndNoNodeIsLost) {
  if (ran_in({.nodes = 2, .flags = {"--node-timeout", "3"}})) return;
  const auto before = nodes();
  const auto probe = spawn<Probe>({.on = before[1]});
  const int pid = probe.call<&Probe::pid>().get(kPatience);
  const int head = head_pid();
  ::kill(head, SIGSTOP);
  for (const TimePoint end = deadline_after(8s); steady_now() < end;) {
    EXPECT_EQ(probe.call<&Probe::pid>().get(kPatience), pid);
    std::this_thread::sleep_for(100ms);
  }
  ::kill(head, SIGCONT);
  EXPECT_EQ(incarnation_of(spawn<Probe>({.on = before[1]})), 0);
  EXPECT_EQ(nodes().at(1).id, before[1].id);
  EXPECT_EQ(probe.call<&Probe::pid>().get(kPatience), pid);
}

TEST(Pauses, S7_WhileTheHeadIsStoppedObjectsAreMadeAndPassedOnANode) {
  if (ran_in({.nodes = 2})) return;
  const auto one = holder_on(nodes()[0]);
  const auto other = holder_on(nodes()[0]);
  const auto far = holder_on(nodes()[1]);
  far.call<&Holder::make>(0, kMiB);
  one.call<&Holder::take>(0, far.call<&Holder::give>(0));
  one.call<&Holder::pass>(0, other, false).get(kPatience);
  ASSERT_TRUE(other.call<&Holder::check>(0).get(kPatience));
  const int head = head_pid();
  ::kill(head, SIGSTOP);
  int key = 1;
  for (const TimePoint end = deadline_after(5s); steady_now() < end; ++key) {
    one.call<&Holder::make>(key, kMiB);
    for (const int passed : {0, key}) {
      one.call<&Holder::pass>(passed, other, false).get(kPatience);
      ASSERT_TRUE(other.call<&Holder::check>(passed).get(kPatience));
      other.call<&Holder::drop>(passed);
    }
    one.call<&Holder::drop>(key);
  }
  ::kill(head, SIGCONT);
  EXPECT_TRUE(eventually([] { return stored_bytes(self().node) == program_bytes() + kMiB; }));
}

TEST(Pauses, S3_AStoppedActorIsEndedAtItsCallLimit) {
  const auto probe = spawn<Probe>({.call_limit = 500ms});
  const int pid = probe.call<&Probe::pid>().get(kPatience);
  EXPECT_THROW(probe.call<&Probe::crash>(SIGSTOP, "").get(kPatience), Overdue);
  EXPECT_FALSE(is_running(pid));
  EXPECT_EQ(incarnation_of(probe), 1);
}

TEST(Pauses, S3_OneThatWasStoppedBetweenCallsIsEndedToo) {
  const auto probe =
      spawn<Probe>({.supervisor = supervise({}), .retry = true, .call_limit = 500ms});
  ::kill(probe.call<&Probe::pid>().get(kPatience), SIGSTOP);
  EXPECT_EQ(incarnation_of(probe), 1);
}

}  // namespace
}  // namespace rlrun::test
