#include <sched.h>

#include <set>

#include "actors/probe.hpp"
#include "support/topology.hpp"

namespace rlrun::test {
namespace {

bool can_use_cores_0_and_1() {
  cpu_set_t allowed;
  return sched_getaffinity(0, sizeof allowed, &allowed) == 0 && CPU_ISSET(0, &allowed) &&
         CPU_ISSET(1, &allowed);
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

TEST(Resources, P1_ANodeOffersNoMoreCpusThanItsAffinity) {
  if (ran_in({.wrapper = {"taskset", "--cpu-list", std::to_string(sched_getcpu())}})) return;
  EXPECT_EQ(nodes()[0].resources.cpus, 1);
}

TEST(Resources, P1_WithoutAMaskTheDriverSaysWhichGpusThereAre) {
  if (ran_in({.wrapper = {"env", "LD_LIBRARY_PATH=" BUILD_DIR "/tests/fake_nvml"}})) return;
  EXPECT_EQ(nodes()[0].resources.gpus, 2);
  const auto probe = spawn<Probe>({.resources = {.gpus = 2}, .on = Labels{{"gpu", "Fake GPU"}}});
  EXPECT_EQ(gpus_of(probe), "0,1");
  EXPECT_EQ(variable_of(probe, "CUDA_DEVICE_ORDER"), "PCI_BUS_ID");
}

TEST(Resources, FourGpusComeFromOneSocketWithItsCores) {
  if (!variable("IN_SPECIAL_CLUSTER") && !can_use_cores_0_and_1()) {
    GTEST_SKIP() << "it needs cores 0 and 1";
  }
  const Scratch folder;
  if (ran_in({.wrapper = {"env",
                          "HWLOC_XMLFILE=" + folder.write("node.xml", two_socket_topology(1))}})) {
    return;
  }
  EXPECT_EQ(gpus_of(spawn<Probe>({.resources = {.gpus = 1}})), "0");
  const auto trainer = spawn<Probe>({.resources = {.gpus = 4}});
  EXPECT_EQ(gpus_of(trainer), "4,5,6,7");
  EXPECT_THAT(trainer.call<&Probe::read>("/proc/self/status").get(),
              HasSubstr("Cpus_allowed_list:\t1\n"));
  const auto engine = spawn<Probe>({.resources = {.gpus = 2}});
  EXPECT_EQ(gpus_of(engine), "2,3");
  EXPECT_THAT(engine.call<&Probe::read>("/proc/self/status").get(),
              HasSubstr("Cpus_allowed_list:\t0\n"));
  EXPECT_THAT(spawn<Probe>({}).call<&Probe::read>("/proc/self/status").get(),
              HasSubstr("Cpus_allowed_list:\t0-"));
}

TEST(Resources, AWorkersThreadsFollowItsCpusAndNotTheMachines) {
  if (ran_in({.flags = {"--num-cpus", "256"}, .wrapper = {"env", "--unset=OMP_NUM_THREADS"}})) {
    return;
  }
  const auto group = spawn_group<Probe>(30, {.resources = {.cpus = 3}});
  EXPECT_THAT(get(group.call_all<&Probe::read>("/proc/self/status")),
              testing::Each(HasSubstr("Threads:\t3\n")));
  EXPECT_EQ(variable_of(group[0], "OMP_NUM_THREADS"), "3");
  EXPECT_EQ(variable_of(spawn<Probe>({.env = {{"OMP_NUM_THREADS", "a b=$c"}}}), "OMP_NUM_THREADS"),
            "a b=$c");
  EXPECT_THAT(error_of<Error>([] { spawn<Probe>({.env = {{"A=B", ""}}}); }),
              HasSubstr("'A=B' cannot be a variable"));
}

TEST(Resources, ARestartingActorKeepsItsGpuFromThoseWhoWait) {
  if (ran_in({.flags = {"--num-gpus", "1"}})) return;
  const auto owner = spawn<Probe>({.resources = {.gpus = 1}, .supervisor = supervise({})});
  spawn<Probe>({.resources = {.gpus = 1}});
  EXPECT_THROW(owner.call<&Probe::leave>(1).get(), Restarted);
  EXPECT_EQ(gpus_of(owner), "0");
}

TEST(Resources, ActorsAreSpreadOverTheNodes) {
  if (ran_in({.nodes = 3})) return;
  std::set<std::uint64_t> used;
  for (const Self& member : get(spawn_group<Probe>(3, {}).call_all<&Probe::whoami>())) {
    used.insert(member.node.id);
  }
  EXPECT_EQ(used.size(), 3);
}

}  // namespace
}  // namespace rlrun::test
