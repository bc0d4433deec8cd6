#include "base/os/files.hpp"
#include "base/text.hpp"
#include "cluster/bed.hpp"
#include "support/training.hpp"

namespace rlrun::test {
namespace {

class Submit : public Bed {
 protected:
  void SetUp() override { set_up_for_training(); }

  /// Returns the job's id.
  [[nodiscard]] std::string submit_config(const Words& arguments) const {
    const Outcome outcome = on("login", Words{"rlrun", "submit"} + arguments);
    EXPECT_THAT(outcome, ExitsWith(0, "squeue --jobs "));
    return headline(outcome.output.substr(outcome.output.find("squeue --jobs ") + 14));
  }

  [[nodiscard]] bool queue_empties() const {
    return eventually([&] { return on("login", {"squeue", "--noheader"}).output.empty(); },
                      4 * kPatience);
  }
};

TEST_F(Submit, APrimeRlFileLearnsWithEachRoleOnItsKindOfNodeAndOddNamesStayText) {
  const std::string odd = R"(it's "a" $(touch run) #1 %j;)";
  std::filesystem::create_directory(user_.folder / odd);
  const std::string file = user_.folder.write("rl.toml", fmt::format(R"(
job_name = '''{0}\'''
project_dir = '''{0}'''
output_dir = "out"
num_train_nodes = 1
num_infer_nodes = 1
gpus_per_node = 1
[model]
name = "tiny-llama"
[trainer.model]
attn = "flash_attention_3"
[orchestrator]
batch_size = 128
rollouts_per_example = 8
)",
                                                                     odd));
  ASSERT_THAT(on("login", {"rlrun", "submit", "@", file, "--dry-run"}), ExitsWith(0));
  EXPECT_EQ(on("login", {"squeue", "--noheader"}).output, "");
  const std::string job = submit_config({"@", file});
  EXPECT_THAT(describe_job(job), HasSubstr("JobName=" + odd + "\\"));
  EXPECT_THAT(on("login", {"rlrun", "submit", file}), ExitsWith(1, "still in the queue"));

  const TrainingRun run(user_.folder / (odd + "/out"));
  ASSERT_TRUE(run.reaches_step(1));
  const Words tmux{"env", "TMUX_TMPDIR=" + user_.folder.path().string()};
  ASSERT_THAT(on("login", tmux + Words{"rlrun", "logs", "--cluster", job, "--tmux"}),
              ExitsWith(0, "tmux attach"));
  EXPECT_THAT(on("login", tmux + Words{"tmux", "list-panes", "-F", "#{pane_start_command}"}).output,
              AllOf(HasSubstr(" trainer\n"), HasSubstr(" rollout\n")));
  EXPECT_TRUE(eventually([&] {
    return on("login", tmux + Words{"tmux", "capture-pane", "-p", "-t", ":.0"})
               .output.find("reward_mean") != std::string::npos;
  }));

  ASSERT_TRUE(queue_empties());
  EXPECT_THAT(read_file(run / ("job_" + job + ".log")), HasSubstr("The model is in"));
  EXPECT_GE(run.accuracies().back(), 0.9);
  EXPECT_THAT(run.events("start"), testing::IsSupersetOf({HasSubstr("trainer/0 on node1"),
                                                          HasSubstr("rollout/0 on node2"),
                                                          HasSubstr("rollout/1 on node2")}));
  EXPECT_FALSE(std::filesystem::exists(user_.folder / "run"));
}

TEST_F(Submit, AnArrayGeneratesAndARequeuedSearchGoesOn) {
  user_.folder.write("p.csv", "prompt\n1=\n2=\n3=\n4=\n5=\n");
  const std::string rows =
      user_.folder.write("rows.toml",
                         "output_dir = 'rows'\ngpus_per_node = 0\nwarm_up.steps = 0\ndata.name = "
                         "'p.csv'\ngenerate = { shards = 2, batch_size = 2 }");
  std::ignore = submit_config({rows});
  const std::string search =
      user_.folder.write("search.toml",
                         "max_steps = 30\ngpus_per_node = 0\n[search]\nmethod = "
                         "'grid'\nranges.seed = [1, 2]\nconcurrency = 1");
  const std::string job = submit_config({SOURCE_DIR "/examples/experiments/sft.toml", search});
  ASSERT_TRUE(TrainingRun(user_.folder / "outputs/sft/trials/0").reaches_step(1));
  ASSERT_THAT(on("login", {"scancel", "--batch", "--signal=USR1", job}), ExitsWith(0));
  const std::string log = user_.folder / ("outputs/sft/job_" + job + ".log");
  ASSERT_TRUE(eventually([&] { return describe_job(job).find("Restarts=1") != std::string::npos; }))
      << read_file(log);
  EXPECT_TRUE(eventually(
      [&] {
        std::ignore = on("login", {"scontrol", "update", "JobId=" + job, "StartTime=now"});
        return on("login", {"squeue", "--noheader"}).output.empty();
      },
      3 * kPatience));
  EXPECT_THAT(read_file(log), AllOf(HasSubstr("the search has stopped"), HasSubstr("  2. trial"),
                                    Not(HasSubstr("failed"))));
  EXPECT_EQ(read_json_lines(user_.folder / "rows/generations.jsonl").size(), 5);
}

}  // namespace
}  // namespace rlrun::test
