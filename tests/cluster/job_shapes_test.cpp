// The shapes that a job can have and the places that it is submitted from, under each Slurm.
#include "base/os/files.hpp"
#include "cluster/bed.hpp"

namespace rlrun::test {
namespace {

/// The parameter says whether it is the newest Slurm.
class JobShapes : public Bed, public testing::WithParamInterface<bool> {
 protected:
  void SetUp() override {
    if (GetParam()) use_newest_slurm();
    Bed::SetUp();
  }
  [[nodiscard]] std::vector<long> gpus_under(const Words& options) const {
    return offers_under(Words{"sbatch"} + options, "gpus");
  }
  /// What Slurm gives the step on the head's node. An offer is also capped by the real cores.
  [[nodiscard]] std::string step_cpus() const { return read_file(user_.folder / "cpus"); }
};
INSTANTIATE_TEST_SUITE_P(Slurm, JobShapes, testing::Bool(),
                         [](const auto& info) { return info.param ? "Newest" : "Debian12"; });

TEST_P(JobShapes, P1_EachNodeHasOneDaemonWithAllOfItsGpus) {
  EXPECT_EQ(on("node2", {"srun", "--version"}).output.find(" 22.05") == std::string::npos,
            GetParam());
  EXPECT_THAT(gpus_under({"-N2", "--exclusive"}), ElementsAre(4, 4));
  EXPECT_THAT(gpus_under({"-N2", "--ntasks-per-node=4", "--gpus-per-task=1"}), ElementsAre(4, 4));
  EXPECT_THAT(gpus_under({"-N2", "--gpus-per-node=4", "--gpu-bind=single:1"}), ElementsAre(4, 4));
  EXPECT_THAT(gpus_under({"-N2", "--gpus=8", "--ntasks-per-gpu=2"}), ElementsAre(4, 4));
  EXPECT_THAT(gpus_under({"-N2", "--gres=gpu:h100:2"}), ElementsAre(2, 2));
  EXPECT_THAT(gpus_under({"-N2", "--gpus=5"}), ElementsAre(1, 4));
  EXPECT_THAT(gpus_under({"-N3", "-n5", "-c2"}), ElementsAre(0, 0, 0));
  EXPECT_THAT(gpus_under({"-N1", "-c2", ":", "-N2", "-c8", "--gpus-per-node=h100:4"}),
              ElementsAre(0, 4, 4));
}

TEST_P(JobShapes, P1_EachNodeOffersAllOfTheJobsCpusAndMemoryThere) {
  const Words by_task{"-N2", "--ntasks-per-node=4", "--cpus-per-task=2", "--mem-per-cpu=512"};
  EXPECT_THAT(offers_under(Words{"sbatch"} + by_task, "memory"), ElementsAre(4L << 30, 4L << 30));
  EXPECT_EQ(step_cpus(), "8\n");
  EXPECT_THAT(gpus_under({"-N2", "--gpus-per-node=3", "--cpus-per-gpu=2"}), ElementsAre(3, 3));
  EXPECT_EQ(step_cpus(), "6\n");
}

TEST_P(JobShapes, WhatAJobInheritsFromAStepDecidesNothing) {
  const Words from_step{"srun",      "--quiet", "-n1", "-c1", "--gpus-per-task=1",
                        "--mem=100", "sbatch"};
  EXPECT_THAT(offers_under(from_step + Words{"-N3", "--exclusive"}, "gpus"), ElementsAre(4, 4, 4));
  EXPECT_EQ(step_cpus(), "8\n");
}

TEST_P(JobShapes, AJobThatAnArraySubmittedRequeuesItselfAndNotTheArray) {
  user_.folder.write("inner.sh", R"(#!/bin/sh
[ -z "$SLURM_RESTART_COUNT" ] || exit 0
exec rlrun --symmetric -- stand_by)");
  const std::string array =
      submit("sbatch --open-mode=append inner.sh; sleep 200", "--nodes=1 --array=0");
  const std::string inner = std::to_string(std::stoi(array) + 1);
  ASSERT_TRUE(job_says(inner, "standing by")) << output_of_job(inner);
  EXPECT_THAT(on("login", {"scancel", "--signal=USR1", inner}), ExitsWith(0));
  EXPECT_THAT(finish(inner), ExitsWith(0, "requeueing job " + inner));
  EXPECT_THAT(describe_job(inner), HasSubstr("Restarts=1"));
  EXPECT_THAT(describe_job(array), AllOf(HasSubstr("Restarts=0"), HasSubstr("JobState=RUNNING")));
}

}  // namespace
}  // namespace rlrun::test
