// Training jobs that Slurm suspends, preempts or requeues, or whose nodes are cut off.
#include "base/text.hpp"
#include "cluster/bed.hpp"
#include "support/training.hpp"

namespace rlrun::test {
namespace {

class Interruptions : public Bed {
 protected:
  /// Each test configures its bed first.
  void SetUp() override {
    if (geteuid() != 0) Bed::SetUp();
    if (!std::filesystem::exists(kRlrun + "-train")) set_up_for_training();
  }

  [[nodiscard]] std::string submit_run(const std::string& flags, const std::string& options,
                                       const Words& settings = {}) const {
    return submit(fmt::format("exec rlrun --symmetric {} -- {}", flags,
                              shell_line(kTrain + kShortRun + set(settings))),
                  "--open-mode=append " + options);
  }

  void expect_an_unbroken_result(const std::string& job, int restarts) const {
    ASSERT_THAT(finish(job), ExitsWith(0));
    EXPECT_THAT(describe_job(job), HasSubstr(fmt::format("Restarts={}", restarts)));
    EXPECT_EQ(run_.steps(), steps_to(40));
    EXPECT_EQ(run_.weights(), unbroken_weights(kShortRun));
  }

  TrainingRun run_{user_.folder / "outputs/reverse"};
};

TEST_F(Interruptions, S7_ARunThatIsSuspendedForAMinuteEndsWithTheSameWeights) {
  use_newest_slurm();
  set_up_for_training();
  const std::string job =
      submit_run("", "", {"roles.rollout.deadline=30", "roles.trainer.deadline=30"});
  // Slurm takes two seconds to stop a job, so the run is held until then.
  const auto trainer = actor("trainer/0");
  const std::string host = trainer.at("node").as_string().c_str();
  ASSERT_TRUE(run_.reaches_step(2)) << output_of_job(job);
  ASSERT_TRUE(signal("STOP", host, trainer.at("pid")));
  ASSERT_THAT(on("login", {"scontrol", "suspend", job}), ExitsWith(0));
  std::this_thread::sleep_for(60s);
  ASSERT_THAT(describe_job(job), HasSubstr("JobState=SUSPENDED"));
  ASSERT_THAT(on("login", {"scontrol", "resume", job}), ExitsWith(0));
  expect_an_unbroken_result(job, 0);
  EXPECT_THAT(run_.events("death"), IsEmpty());
  EXPECT_THAT(output_of_job(job), Not(HasSubstr("going back")));
}

TEST_F(Interruptions, R7_AJobThatIsPreemptedWithAGraceTimeIsRequeued) {
  user_.environment["TESTBED_SLURM_CONF"] =
      "PreemptType=preempt/partition_prio\nPreemptMode=REQUEUE\n"
      "PartitionName=low Nodes=ALL PriorityTier=1 GraceTime=200\n"
      "PartitionName=high Nodes=ALL PriorityTier=9";
  set_up_for_training();
  const std::string job = submit_run("", "--partition=low --exclusive", {"max_steps=100000"});
  ASSERT_TRUE(run_.reaches_step(2)) << output_of_job(job);
  EXPECT_THAT(finish(submit("true", "--partition=high --exclusive")), ExitsWith(0));
  EXPECT_TRUE(job_says(job, "with a checkpoint")) << output_of_job(job);
  EXPECT_TRUE(job_says(job, "Resuming from step")) << output_of_job(job);
  EXPECT_THAT(describe_job(job), HasSubstr("Restarts=1"));
}

TEST_F(Interruptions, S7_TheOnlyNodeThatFitsARoleGetsItBackAfterACut) {
  user_.environment["TESTBED_SLURM_CONF"] = "SlurmdTimeout=300";
  set_up_for_training();
  const std::string job =
      submit_run("--node-timeout 4 --label-nodes kind=infer:2 --label-nodes kind=train:1", "",
                 {R"(roles.trainer.labels=["kind=train"])"});
  ASSERT_TRUE(run_.reaches_step(2)) << output_of_job(job);
  control({"cut", "node3"});
  ASSERT_TRUE(job_says(job, "it was silent for 4 s")) << output_of_job(job);
  control({"heal", "node3"});
  expect_an_unbroken_result(job, 0);
}

TEST_F(Interruptions, ALaterAttemptTakesTheFolderFromOneWhoseNodeIsCutOff) {
  set_up_for_training();
  const std::string job = submit_run("", "--nodes=2", {"max_steps=100000"});
  ASSERT_TRUE(run_.reaches_step(1)) << output_of_job(job);
  control({"cut", "node1"});
  EXPECT_TRUE(eventually([&] { return !run_.events("resume").empty(); }, 4 * kPatience))
      << output_of_job(job);
}

TEST_F(Interruptions, R7_AJobThatMakesNoProgressStopsRequeueing) {
  set_up_for_training();
  // It is asked to stop as soon as it has started.
  const std::string job = submit_run("--stop-before 600", "--nodes=1 --time=5");
  const Outcome outcome = finish(job);
  EXPECT_NE(outcome.status, 0);
  EXPECT_THAT(outcome.output, HasSubstr("two attempts in a row have made no progress"));
}

TEST_F(Interruptions, R7_ARunOnAClusterThatStaysCheckpointsBeforeTheTimeLimit) {
  set_up_for_training();
  // The time is short from the start.
  ASSERT_THAT(on("login", {"rlrun", "up", "--name=lab", "--slurm", "--stop-before=600",
                           "--sbatch-option=--time=5"}),
              ExitsWith(0));
  const Words attach{"rlrun", "attach", "--cluster=lab", "--"};
  EXPECT_THAT(on("login", attach + kTrain + set({"max_steps=100000"})), ExitsWith(0, "stopped"));
  EXPECT_THAT(run_.checkpoints(), testing::Contains(fmt::format("step_{}", run_.steps().back())));
  EXPECT_FALSE(std::filesystem::exists(user_.folder / "outputs/reverse/final"));
  // A driver that never asks whether to stop is left to run.
  EXPECT_THAT(on("login", attach + Words{"stand_by", "3"}), ExitsWith(0));
  EXPECT_THAT(on("login", {"rlrun", "down"}), ExitsWith(0));
}

TEST_F(Interruptions, R7_AScriptDoesNotGoOnAfterACommandThatStoppedForARequeue) {
  set_up_for_training();
  const std::string script = user_.folder.write(
      "stages.sh", shell_line(kTrain + kShortRun) + R"( && echo "next in $SLURM_RESTART_COUNT.")");
  const std::string job = submit("exec rlrun --symmetric -- sh " + script, "--open-mode=append");
  ASSERT_TRUE(run_.reaches_step(1)) << output_of_job(job);
  EXPECT_THAT(on("login", {"scancel", "--batch", "--signal=USR1", job}), ExitsWith(0));
  expect_an_unbroken_result(job, 1);
  EXPECT_THAT(output_of_job(job), AllOf(HasSubstr("next in 1."), Not(HasSubstr("next in ."))));
}

}  // namespace
}  // namespace rlrun::test
