#include "actors/holder.hpp"
#include "actors/probe.hpp"
#include "base/process/captured.hpp"

namespace rlrun::test {
namespace {

TEST(HeadRestart, S4_NoCallFailsAndSpawnWorksAgain) {
  if (ran_in({.nodes = 2})) return;
  const auto probe = spawn<Probe>({.on = nodes()[1]});
  std::atomic<int> answered = 0;
  const std::jthread stream([&](const std::stop_token& stop) {
    for (; !stop.stop_requested(); ++answered) {
      ASSERT_EQ(probe.call<&Probe::echo>(answered.load()).get(kPatience), answered);
    }
  });
  for (int round = 0; round < 5; ++round) {
    kill_head();
    EXPECT_EQ(incarnation_of(spawn<Probe>({})), 0);
    const int so_far = answered;
    EXPECT_TRUE(eventually([&] { return answered > so_far; }));
  }
}

TEST(HeadRestart, S4_PlainCallsNeedNoHead) {
  if (ran_in({.flags = {"--node-timeout", "0"}})) return;
  const auto probe = spawn<Probe>({}).pinned();
  const int head = head_pid();
  ::kill(head, SIGSTOP);
  EXPECT_EQ(probe.call<&Probe::echo>(1).get(kPatience), 1);
  ::kill(head, SIGKILL);
}

TEST(HeadRestart, S4_NamesBudgetsAndSeatsAreKept) {
  if (ran_in({.flags = {"--num-gpus", "2"}})) return;
  const auto group = reserve({.bundles = {{.gpus = 1}}});
  const auto seated = spawn<Probe>(
      {.name = "seated", .resources = {.gpus = 1}, .supervisor = supervise({.max_restarts = 1})});
  EXPECT_THROW(seated.call<&Probe::leave>(1).get(), Restarted);
  const std::string gpu = gpus_of(seated);
  const auto waiting =
      spawn<Probe>({.resources = {.gpus = 1}}).call<&Probe::getenv>("CUDA_VISIBLE_DEVICES");
  kill_head();

  EXPECT_NE(gpus_of(spawn<Probe>({.resources = {.gpus = 1}, .on = group})), gpu);
  EXPECT_THROW(waiting.get(0s), Timeout);
  EXPECT_THAT(
      error_of<ActorDied>([] { find<Probe>("seated").value().call<&Probe::leave>(1).get(); }),
      HasSubstr("used all 1 restarts"));
  EXPECT_EQ(waiting.get(kPatience), gpu);
}

TEST(HeadRestart, ANewPlacementGroupDoesNotGetTheNameOfAnOldOne) {
  if (ran_in({})) return;
  const auto tables = [] { return output_of({kRlrun, "status"}); };
  std::optional first = reserve({.bundles = {{.cpus = 0.01}}});
  const auto second = reserve({.bundles = {{.cpus = 0.01}}});
  first.reset();
  ASSERT_TRUE(eventually([&] { return tables().find("placement group #1") == std::string::npos; }));
  kill_head();
  const auto third = reserve({.bundles = {{.cpus = 0.01}}});
  EXPECT_THAT(tables(), AllOf(HasSubstr("placement group #2"), HasSubstr("placement group #3")));
}

TEST(HeadRestart, O1_HeldObjectsStayAndTheOthersGo) {
  if (ran_in({.nodes = 2})) return;
  const auto holder = holder_on(nodes()[1]);
  const std::size_t before = stored_bytes(nodes()[0]);
  const Ref<Buffer> own = make_object(1, kMiB);
  holder.call<&Holder::take>(2, make_object(2, 2 * kMiB)).get();
  std::optional dropped = make_object(3, 4 * kMiB);
  const int head = head_pid();
  ::kill(head, SIGSTOP);
  dropped.reset();
  ::kill(head, SIGKILL);

  EXPECT_TRUE(eventually([&] { return stored_bytes(nodes()[0]) == before + 3 * kMiB; }));
  EXPECT_TRUE(holder.call<&Holder::check>(2).get(kPatience));
  EXPECT_TRUE(holder.call<&Holder::check_given>(1, own).get(kPatience));
}

}  // namespace
}  // namespace rlrun::test
