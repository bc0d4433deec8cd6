#include "actors/probe.hpp"

namespace rlrun::test {
namespace {

std::string gpus_of(const Actor<Probe>& probe) {
  return probe.call<&Probe::getenv>("CUDA_VISIBLE_DEVICES").get();
}

TEST(Resources, P1_GpuIdsAreInheritedAndHandedOutInOrder) {
  if (ran_in({.wrapper = {"env", "CUDA_VISIBLE_DEVICES=5,2,7"}})) return;
  EXPECT_EQ(gpus_of(spawn<Probe>({.resources = {.gpus = 2}})), "5,2");
  EXPECT_EQ(gpus_of(spawn<Probe>({.resources = {.gpus = 0.5}})), "7");
  EXPECT_EQ(gpus_of(spawn<Probe>({.resources = {.gpus = 0.5}})), "7");
  EXPECT_EQ(gpus_of(spawn<Probe>({})), "");
  EXPECT_THAT(error_of<Unplaceable>([] { spawn<Probe>({.resources = {.gpus = 4}}); }),
              HasSubstr("needs 4 gpus"));
}

TEST(Resources, P2_AnActorWaitsUntilItsCpusAreFree) {
  if (ran_in({.flags = {"--num-cpus", "3"}})) return;
  const auto first = spawn<Probe>({.resources = {.cpus = 2}});
  const auto answer = spawn<Probe>({.resources = {.cpus = 2}}).call<&Probe::echo>(1);
  EXPECT_THAT(error_of<Timeout>([&] { answer.get(500ms); }),
              AllOf(HasSubstr("needs 2 cpus"), HasSubstr("has 1 free")));
  first.kill();
  EXPECT_EQ(answer.get(kPatience), 1);
}

TEST(Resources, P4_WhatNoNodeCouldHoldFailsAtOnce) {
  if (ran_in({.flags = {"--num-cpus", "2"}})) return;
  EXPECT_THAT(
      error_of<Unplaceable>([] { spawn<Probe>({.name = "big", .resources = {.cpus = 3}}); }),
      HasSubstr("big needs 3 cpus; the best node, " + nodes()[0].hostname + ", has 2"));
  EXPECT_THAT(error_of<Unplaceable>([] { spawn<Probe>({.on = Labels{{"rack", "9"}}}); }),
              HasSubstr("rack=9"));
  EXPECT_THAT(error_of<Error>([] { spawn<Probe>({.resources = {.cpus = -1}}); }),
              HasSubstr("not -1"));
}

TEST(Resources, ActorsAreSpreadOverTheNodes) {
  if (ran_in({.nodes = 3})) return;
  std::set<std::uint64_t> used;
  for (const Self& member : get(spawn_group<Probe>(3, {}).call_all<&Probe::whoami>()))
    used.insert(member.node.id);
  EXPECT_EQ(used.size(), 3);
}

}  // namespace
}  // namespace rlrun::test
