#include <list>
#include <thread>

#include "cluster/bed.hpp"

namespace rlrun::test {
namespace {

class Slurm : public Bed {
 protected:
  void expect_job(const std::string& lines, int status, const std::string& text = "",
                  const std::string& options = "") const {
    EXPECT_THAT(finish(submit(lines, options)), ExitsWith(status, text));
    EXPECT_THAT(leftovers(), IsEmpty());
  }
};

TEST_F(Slurm, ActorsRunOnThreeNodes) { expect_job("exec rlrun --symmetric -- api_actors", 0); }

TEST_F(Slurm, SupervisionChannelsAndCoroutinesWorkOnThreeNodes) {
  expect_job("exec rlrun --symmetric -- sh -c 'api_supervision && api_channels && api_coroutines'",
             0);
}

TEST_F(Slurm, AFatalErrorOfARoleOnAnotherNodeFailsTheJob) {
  expect_job("exec rlrun --symmetric -- fatal_role 3", 1,
             "rlrun: the first failure was this: role on node");
}

TEST_F(Slurm, PlacementGroupsTakeTheJobsGpus) {
  expect_job("exec rlrun --symmetric -- api_placement", 0, "", "--gpus-per-node=h100:4");
}

TEST_F(Slurm, P1_ANodeOffersItsAllocation) {
  const std::string job =
      submit("exec rlrun --symmetric -- stand_by", "--cpus-per-task=1 --mem=512M");
  ASSERT_TRUE(job_says(job, "standing by")) << output_of_job(job);
  const boost::json::value node = status_of(job).at("nodes").at(2);
  EXPECT_EQ(node.at("resources"),
            boost::json::parse(R"({"cpus":1,"gpus":0,"memory":536870912,"custom":{}})"));
  EXPECT_EQ(node.at("store").at("capacity"), 161'061'273) << "30% of the memory";
}

TEST_F(Slurm, PackPrefersOneSwitchAndCollectiveRanksFindEachOther) {
  expect_job("exec rlrun --symmetric -- actor_tests --gtest_filter='OnThreeHosts.*'", 0,
             "[  PASSED  ] 2 tests", "--gpus-per-node=h100:4");
}

/// Slurm binds tasks to cores, and its nodes have as many as this machine really has.
class SlurmWithAffinity : public Slurm {
  void SetUp() override {
    if (std::thread::hardware_concurrency() < 2) GTEST_SKIP() << "it needs two cores";
    user_.environment["TESTBED_SLURM_CONF"] = "TaskPlugin=task/affinity\nTaskPluginParam=cores";
    Slurm::SetUp();
  }
};

TEST_F(SlurmWithAffinity, ActorsDoNotAllShareTheDaemonsOneCore) {
  expect_job(R"sh(exec rlrun --symmetric -- sh -c 'test "$(nproc)" -ge 2')sh", 0, "",
             "--cpus-per-task=2");
}

TEST_F(Slurm, ObjectsTravelByUcx) {
  expect_job("exec rlrun --symmetric --trusted-network -- sh -c 'rlrun status; api_objects'", 0,
             "ucx tcp/eth0", "--mem=4G");
}

TEST_F(Slurm, ObjectsTravelOverLinks) {
  expect_job("exec rlrun --symmetric -- sh -c 'rlrun status; api_objects'", 0, "links", "--mem=4G");
}

TEST_F(Slurm, CallsCodecsAndChannelsWorkBetweenHosts) {
  expect_job(
      "exec rlrun --symmetric -- actor_tests "
      "--gtest_filter='Calls.*:Codec.*:Tasks.Results*:Channels.Each*'",
      0, "[  PASSED  ]");
}

TEST_F(Slurm, TheDriversStatusIsTheJobs) {
  expect_job("exec rlrun --symmetric -- sh -c 'exit 42'", 42);
}

TEST_F(Slurm, AMissingProgramIsReportedOnce) {
  const Outcome outcome = finish(submit("exec rlrun --symmetric -- ./absent"));
  EXPECT_THAT(outcome, ExitsWith(127, "rlrun: cannot run './absent'"));
  EXPECT_EQ(outcome.output.find("rlrun:"), outcome.output.rfind("rlrun:")) << outcome;
}

TEST_F(Slurm, UnderSrunItTakesRaysFlags) {
  const std::string job =
      submit(R"sh(srun rlrun --symmetric --address node2:6379 --min-nodes "$SLURM_JOB_NUM_NODES" \
      --num-cpus="$SLURM_CPUS_PER_TASK" --num-gpus="$SLURM_GPUS_PER_NODE" -- sh -c 'echo "driver on $(hostname)"; exec stand_by')sh",
             "--ntasks-per-node=1 --cpus-per-task=4 --gpus-per-node=h100:4");
  ASSERT_TRUE(job_says(job, "standing by")) << output_of_job(job);
  const auto status = status_of(job);
  ASSERT_EQ(status.at("nodes").as_array().size(), 3);
  for (const auto& node : status.at("nodes").as_array()) {
    EXPECT_EQ(node.at("resources").at("cpus"), 4);
    EXPECT_EQ(node.at("resources").at("gpus"), 4);
  }
  EXPECT_THAT(output_of_job(job),
              AllOf(testing::StartsWith("driver on node2\n"), HasSubstr("[sentry/1] on duty")));

  EXPECT_THAT(on("login", {"scancel", job}), ExitsWith(0));
  std::ignore = finish(job);
  expect_nothing_left();
}

TEST_F(Slurm, ANodeGetsOneDaemonHoweverManyTasksItHas) {
  expect_job(
      R"sh(srun rlrun --symmetric -- sh -c 'echo "$(rlrun status | grep -c alive) nodes"')sh", 0,
      "3 nodes", "--ntasks-per-node=2");
}

TEST_F(Slurm, ALateHeadIsWaitedFor) {
  expect_job(
      R"(srun sh -c '[ "$SLURM_NODEID" != 0 ] || sleep 10; exec rlrun --symmetric -- echo ran -- once')",
      0, "ran -- once");
}

TEST_F(Slurm, ANodeThatNeverJoinsIsNamed) {
  expect_job(
      R"(srun sh -c '[ "$SLURMD_NODENAME" = node2 ] || exec rlrun --symmetric --join-timeout 5 -- true')",
      1, "rlrun: only 2 of 3 nodes joined within 5 s (--join-timeout); absent: node2");
}

TEST_F(Slurm, ANodeWithAWrongTokenSaysSo) {
  expect_job(
      R"(srun sh -c '[ "$SLURMD_NODENAME" != node3 ] || export RLRUN_TOKEN=wrong; exec rlrun --symmetric --join-timeout 5 -- true')",
      1, "it has a different token");
}

TEST_F(Slurm, ASignalToTheBatchShellReachesTheDriver) {
  const std::string job = submit(
      R"(exec rlrun --symmetric -- sh -c 'trap "exit 9" TERM; echo started; while :; do sleep 1; done')");
  ASSERT_TRUE(job_says(job, "started"));
  EXPECT_THAT(on("login", {"scancel", "--batch", "--signal=TERM", job}), ExitsWith(0));
  EXPECT_THAT(finish(job), ExitsWith(9));
}

}  // namespace
}  // namespace rlrun::test
