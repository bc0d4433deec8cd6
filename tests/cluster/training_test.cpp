#include "support/training.hpp"

#include <random>

#include "base/text.hpp"
#include "cluster/bed.hpp"

namespace rlrun::test {
namespace {

class SlurmTraining : public Bed {
 protected:
  void SetUp() override { set_up_for_training(); }

  void kill_actor(const std::string& name) const {
    const auto victim = actor(name);
    EXPECT_TRUE(signal("KILL", victim.at("node").as_string().c_str(), victim.at("pid")));
  }

  [[nodiscard]] std::string submit_example(const std::string& settings) const {
    return submit(
        "exec rlrun --symmetric --node-timeout 4 -- rlrun train examples/grpo/reverse.toml " +
        settings);
  }

  void expect_to_learn(const std::string& job) const {
    ASSERT_THAT(finish(job), ExitsWith(0));
    EXPECT_LT(run_.accuracies().front(), 0.3);
    EXPECT_GE(run_.accuracies().back(), 0.9);
    EXPECT_EQ(run_.steps(), steps_to(80));
  }

  void expect_the_weights_of_one_node() const { EXPECT_EQ(run_.weights(), unbroken_weights()); }

  /// Cuts off one of three trainers' nodes, and then lets it come back.
  void expect_to_shrink_and_grow(const Words& settings) const {
    const std::string job =
        submit("exec rlrun --symmetric --node-timeout 4 --join-timeout 600 --num-cpus 1 -- " +
               shell_line(kTrain + kShortRun + set(settings) +
                          set({"max_steps=100000", "ckpt.interval=3", "roles.trainer.replicas=3",
                               "roles.trainer.min_replicas=2", "roles.trainer.cpus=1"})));
    const auto trains_after = [&](std::size_t resizes) {
      return eventually([&] { return run_.events("resize").size() == resizes; }, 3 * kPatience) &&
             run_.reaches_step(run_.steps().empty() ? 4 : run_.steps().back() + 4);
    };
    ASSERT_TRUE(trains_after(0)) << output_of_job(job);
    control({"cut", "node3"});
    ASSERT_TRUE(trains_after(1)) << output_of_job(job);
    control({"heal", "node3"});
    ASSERT_TRUE(trains_after(2)) << output_of_job(job);
    EXPECT_THAT(on("login", {"rlrun", "stop", "--cluster", job}), ExitsWith(0));
    ASSERT_THAT(finish(job), ExitsWith(0));
    EXPECT_THAT(run_.events("resize"),
                ElementsAre(HasSubstr("with 2 trainers, not 3"), HasSubstr("with 3 trainers")));
    // Growing repeats no step.
    EXPECT_THAT(run_.events("rollback"), testing::SizeIs(1));
    EXPECT_EQ(run_.steps(), steps_to(run_.steps().back()));
  }

  TrainingRun run_{user_.folder / "outputs/reverse"};
};

TEST_F(SlurmTraining, TheExampleLearnsWithRolesOnAllThreeNodes) {
  expect_to_learn(submit_file("examples/grpo/reverse.sbatch"));
  EXPECT_EQ(run_.events("start").size(), 5);
  for (const char* node : {" on node1", " on node2", " on node3"}) {
    EXPECT_THAT(run_.events("start"), testing::Contains(HasSubstr(node)));
  }
  EXPECT_THAT(run_.events("death"), IsEmpty());
  EXPECT_THAT(leftovers(), IsEmpty());
}

class NewestSlurmTraining : public SlurmTraining {
 protected:
  NewestSlurmTraining() { use_newest_slurm(); }
};

TEST_F(NewestSlurmTraining, TheExampleLearns) {
  expect_to_learn(submit_file("examples/grpo/reverse.sbatch"));
  EXPECT_THAT(run_.events("start"), testing::Contains(HasSubstr(" on node3")));
  EXPECT_THAT(leftovers(), IsEmpty());
}

TEST_F(SlurmTraining, WithRewardsShuffledItLearnsNothing) {
  const std::string job = submit(
      "exec rlrun --symmetric -- rlrun train examples/grpo/reverse.toml --set "
      "orchestrator.shuffle_rewards=true --set max_steps=40");
  ASSERT_THAT(finish(job), ExitsWith(0));
  EXPECT_THAT(run_.accuracies(), AllOf(testing::SizeIs(5), testing::Each(testing::Lt(0.3))));
}

TEST_F(SlurmTraining, R4_FiveRolloutActorsOnThreeNodesGiveTheSameWeights) {
  expect_to_learn(submit_example("--set roles.rollout.replicas=5"));
  expect_the_weights_of_one_node();
}

TEST_F(SlurmTraining, R4_EnginesThatGetDeltasGiveTheSameWeights) {
  const Words settings = kShortRun + set({"model.precision=bf16", "trainer.optim.lr=1e-6"});
  const Outcome outcome =
      finish(submit("exec rlrun --symmetric -- " + shell_line(kTrain + settings)));
  ASSERT_THAT(outcome, ExitsWith(0));
  EXPECT_THAT(run_.figures("delta_share"),
              AllOf(testing::SizeIs(39), testing::Each(testing::Lt(0.1))));
  EXPECT_GT(run_.total("delta_share"), 0);
  EXPECT_THAT(outcome.output, Not(HasSubstr("fetched whole")));
  EXPECT_EQ(run_.weights(), unbroken_weights(settings));
}

TEST_F(SlurmTraining, R4_EachRoleTheHeadAndANodeDieAndTheWeightsAreTheSame) {
  const std::string job = submit_example("");
  long step = 0;
  for (const char* name : {"rollout/1", "reward/0", "reference/0", "trainer/0"}) {
    ASSERT_TRUE(run_.reaches_step(step += 4)) << output_of_job(job);
    kill_actor(name);
  }
  ASSERT_TRUE(run_.reaches_step(25)) << output_of_job(job);
  EXPECT_TRUE(signal("KILL", "node1", status_of(job).at("head_pid")));
  ASSERT_TRUE(run_.reaches_step(35)) << output_of_job(job);
  // With the trainer and the weights, if they are on a node that may be lost.
  const std::string host = actor("trainer/0").at("node").as_string().c_str();
  control({"crash", host == "node1" ? "node2" : host});

  expect_to_learn(job);
  EXPECT_THAT(output_of_job(job), HasSubstr("lost nodes 1, restarts of the head 1"));
  EXPECT_THAT(run_.events("rollback"), Not(IsEmpty()));
  expect_the_weights_of_one_node();
}

TEST_F(SlurmTraining, WithMinReplicasItGoesOnWithoutALostNodeAndGrowsWhenThatIsBack) {
  expect_to_shrink_and_grow({});
}

using FsdpStress = SlurmTraining;

TEST_F(FsdpStress, WithMinReplicasItGoesOnWithoutALostNodeAndGrowsWhenThatIsBack) {
  user_.environment["RLRUN_PYTHON"] = in_cache("pytest/bin/python");
  expect_to_shrink_and_grow({"trainer.backend=fsdp2", "roles.rollout.replicas=1"});
}

TEST_F(SlurmTraining, R4_StoppedAndResumedTheWeightsAreTheSame) {
  long last = 0;
  for (const Words& stop :
       {Words{"rlrun", "stop", "--cluster"}, Words{"scancel", "--batch", "--signal=TERM"}}) {
    const std::string job = submit_example("");
    ASSERT_TRUE(run_.reaches_step(last + 3)) << output_of_job(job);
    EXPECT_THAT(on("login", stop + Words{job}), ExitsWith(0));
    ASSERT_THAT(finish(job), ExitsWith(0, "with a checkpoint"));
    last = run_.steps().back();
    EXPECT_THAT(run_.checkpoints(), testing::Contains("step_" + std::to_string(last)));
  }
  expect_to_learn(submit_example(""));
  EXPECT_THAT(run_.events("death"), IsEmpty());
  expect_the_weights_of_one_node();
}

TEST_F(SlurmTraining, R1_WithStalenessAndRandomKillsItLearns) {
  const std::string job = submit_example("--set max_staleness=2 --set roles.trainer.replicas=2");
  Words victims{"trainer/0", "trainer/1", "rollout/0", "rollout/1", "reward/0", "reference/0"};
  std::mt19937 random(1);
  std::ranges::shuffle(victims, random);
  for (long step = 0; const std::string& name : victims) {
    ASSERT_TRUE(run_.reaches_step(step += 3 + static_cast<long>(random() % 8)));
    kill_actor(name);
  }
  expect_to_learn(job);
  EXPECT_EQ(std::ranges::max(run_.figures("staleness")), 2);
  EXPECT_EQ(run_.total("dropped_prompts"), 0);
}

TEST_F(SlurmTraining, R7_BeforeItsTimeLimitAndOnSigusr1ItRequeuesAndTheWeightsAreTheSame) {
  // The first attempt has three of its sixty seconds.
  const std::string job = submit(
      "[ -n \"$SLURM_RESTART_COUNT\" ] && scontrol update job=$SLURM_JOB_ID TimeLimit=30\n"
      "exec rlrun --symmetric --stop-before 57 -- rlrun train examples/grpo/reverse.toml",
      "--time=1 --open-mode=append");
  ASSERT_TRUE(job_says(job, "the job's time is nearly up; requeueing job")) << output_of_job(job);
  ASSERT_TRUE(job_says(job, "Resuming from step")) << output_of_job(job);
  ASSERT_TRUE(run_.reaches_step(run_.steps().back() + 3)) << output_of_job(job);
  EXPECT_THAT(on("login", {"scancel", "--signal=USR1", job}), ExitsWith(0));
  ASSERT_TRUE(job_says(job, "SIGUSR1 has come; requeueing job")) << output_of_job(job);
  expect_to_learn(job);
  EXPECT_EQ(run_.events("resume").size(), 2);
  expect_the_weights_of_one_node();
  EXPECT_THAT(leftovers(), IsEmpty());
}

TEST_F(SlurmTraining, S6_WhenItsHeadsNodeCrashesItRequeuesAndTheWeightsAreTheSame) {
  const std::string job = submit(
      "exec rlrun --symmetric -- rlrun train examples/grpo/reverse.toml " + shell_line(kShortRun),
      "--open-mode=append");
  ASSERT_TRUE(run_.reaches_step(11)) << output_of_job(job);
  control({"crash", "node1"});
  EXPECT_TRUE(
      eventually([&] { return describe_job(job).find("Restarts=1") != std::string::npos; }));
  control({"boot", "node1"});
  ASSERT_THAT(finish(job), ExitsWith(0, "Resuming from step"));
  EXPECT_THAT(describe_job(job), HasSubstr("Restarts=1"));
  EXPECT_EQ(run_.steps(), steps_to(40));
  EXPECT_EQ(run_.weights(), unbroken_weights(kShortRun));
}

}  // namespace
}  // namespace rlrun::test
