#include <rlrun/errors.hpp>

#include <cstdlib>

#include "placement/cgroups.hpp"
#include "placement/node_resources.hpp"
#include "placement/resource_pool.hpp"
#include "support/basics.hpp"
#include "support/topology.hpp"

namespace rlrun::test {
namespace {

using namespace placement;

const Machine kMachine{"host",
                       128,
                       1024 * kMiB,
                       {{.id = "0", .uuid = "GPU-aa"},
                        {.id = "1", .place = "far/", .uuid = "GPU-bb", .model = "H100"}}};

TEST(NodeResources, P1_ANodeOffersItsAllocationAndNotItsMachine) {
  const NodeResources offer = make_offer(kMachine,
                                         {{"SLURM_CPUS_ON_NODE", "4"},
                                          {"SLURM_MEM_PER_CPU", "100"},
                                          {"CUDA_VISIBLE_DEVICES", "GPU-b,MIG-7"},
                                          {"SLURM_TOPOLOGY_ADDR", "spine.leaf2.node3.site"},
                                          {"SLURM_TOPOLOGY_ADDR_PATTERN", "switch.switch.node"}},
                                         {});
  EXPECT_EQ(offer.node.resources.cpus, 4);
  EXPECT_EQ(offer.node.resources.memory, 400 * kMiB);
  EXPECT_EQ(offer.node.labels.at("gpu"), "H100");
  EXPECT_EQ(offer.network_switch, "spine.leaf2");
  EXPECT_THAT(offer.gpus, ElementsAre(AllOf(testing::Field(&Gpu::id, "GPU-b"),
                                            testing::Field(&Gpu::place, "far/")),
                                      testing::Field(&Gpu::id, "MIG-7")));
}

TEST(NodeResources, P1_TheMachinesGpusAreOfferedOnlyWhereNothingNarrowsThem) {
  EXPECT_EQ(make_offer(kMachine, {}, {}).node.resources.gpus, 2);
  EXPECT_EQ(make_offer(kMachine, {{"CUDA_VISIBLE_DEVICES", ""}}, {}).node.resources.gpus, 0);
  EXPECT_EQ(make_offer(kMachine, {{"SLURM_JOB_ID", "5"}}, {}).node.resources.gpus, 0);
  EXPECT_THAT(
      error_of<Error>([] { make_offer(kMachine, {{"CUDA_VISIBLE_DEVICES", "3"}}, {.gpus = 2}); }),
      HasSubstr("holds only 1"));
}

TEST(Cgroups, Version2TakesTheLeastOverTheParentsAndIgnoresUse) {
  const Scratch root;
  root.write("proc/self/cgroup", "0::/job/step\n");
  root.write("proc/self/mountinfo",
             "30 23 0:26 / /sys/fs/cgroup rw shared:4 - cgroup2 cgroup2 rw\n");
  root.write("sys/fs/cgroup/job/step/cpu.max", "max 100000\n");
  root.write("sys/fs/cgroup/job/step/memory.max", "max\n");
  root.write("sys/fs/cgroup/job/step/memory.current", "30000000000\n");
  EXPECT_EQ(read_cgroup_limits(root.path()).cpus, std::nullopt);
  EXPECT_EQ(read_cgroup_limits(root.path()).memory, std::nullopt);

  root.write("sys/fs/cgroup/job/cpu.max", "150000 100000\n");
  root.write("sys/fs/cgroup/job/memory.max", "536870912\n");
  EXPECT_EQ(read_cgroup_limits(root.path()).cpus, 1.5);
  EXPECT_EQ(read_cgroup_limits(root.path()).memory, 512 * kMiB);
}

TEST(Cgroups, Version1IsFoundInsideAContainersPartOfTheTree) {
  const Scratch root;
  root.write("proc/self/cgroup",
             "5:memory:/docker/a:b\n3:cpu,cpuacct:/docker/a:b/inner\n1:name=systemd:/\n");
  root.write("proc/self/mountinfo",
             "1 0 0:1 /docker/a:b /cg/memory ro - cgroup cgroup rw,memory\n"
             "2 0 0:2 /docker/a:b /cg/cpu ro - cgroup cgroup rw,cpu,cpuacct\n");
  root.write("cg/memory/memory.limit_in_bytes", "1048576\n");
  root.write("cg/cpu/cpu.cfs_quota_us", "-1\n");
  root.write("cg/cpu/cpu.cfs_period_us", "100000\n");
  root.write("cg/cpu/inner/cpu.cfs_quota_us", "100000\n");
  root.write("cg/cpu/inner/cpu.cfs_period_us", "100000\n");
  EXPECT_EQ(read_cgroup_limits(root.path()).cpus, 1);
  EXPECT_EQ(read_cgroup_limits(root.path()).memory, kMiB);
}

TEST(Topology, FourGpusComeFromOneSocketWithThatSocketsCoresAndMemory) {
  const Scratch folder;
  // NOLINTNEXTLINE(*-mt-unsafe)
  setenv("HWLOC_XMLFILE", folder.write("node.xml", two_socket_topology(4)).c_str(), 1);
  const std::vector<Gpu> gpus = find_gpus();
  unsetenv("HWLOC_XMLFILE");  // NOLINT(*-mt-unsafe)
  ASSERT_EQ(gpus.size(), 8);

  ResourcePool resource_pool(amounts_of({.gpus = 8}), gpus);
  resource_pool.take(resource_pool.choices(amounts_of({.gpus = 0.5})).front());
  const Allocation allocation = resource_pool.choices(amounts_of({.gpus = 4})).front();
  EXPECT_THAT(resource_pool.gpu_ids(allocation), ElementsAre("4", "5", "6", "7"));
  for (const std::size_t index : allocation.gpus) {
    EXPECT_THAT(gpus[index].cores, ElementsAre(4, 5, 6, 7));
    EXPECT_EQ(gpus[index].memory_node, 1);
  }
}

}  // namespace
}  // namespace rlrun::test
