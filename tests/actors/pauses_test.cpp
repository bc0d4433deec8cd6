// Processes that are stopped for longer than --node-timeout.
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
