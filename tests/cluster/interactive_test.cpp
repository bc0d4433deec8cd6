// From the login host, which is no node.
#include "base/os/files.hpp"
#include "base/text.hpp"
#include "cluster/bed.hpp"
#include "support/training.hpp"

namespace rlrun::test {
namespace {

class Interactive : public Bed {
 protected:
  [[nodiscard]] Outcome from_login(const Words& arguments) const {
    return on("login", Words{"rlrun"} + arguments);
  }
  [[nodiscard]] std::string hold_nodes() const {
    std::string job =
        submit("exec rlrun --symmetric --node-timeout 3 -- sh -c 'echo held; sleep 600'");
    EXPECT_TRUE(job_says(job, "held"));
    return job;
  }
};

class InteractiveTraining : public Interactive {
 protected:
  void SetUp() override { set_up_for_training(); }

  TrainingRun run_{user_.folder / "outputs/reverse"};
};

TEST_F(Interactive, ADriverWhoseFilesNoNodeHasFindsTheClusterByJobNameOrAddress) {
  const std::string job = hold_nodes();
  const auto status = status_of(job);
  std::filesystem::create_directory(user_.folder / "outputs");
  for (const char* name : {"desk", "desk_rebuilt"}) {
    std::filesystem::copy_file(test_program(name), user_.folder / "outputs/" + name);
  }
  for (const std::string& node : nodes_) {
    ASSERT_THAT(on(node, {"mount", "-t", "tmpfs", "tmpfs", user_.folder / "outputs"}),
                ExitsWith(0));
  }
  ASSERT_THAT(from_login({"attach", "--", "outputs/desk", "leave", "keeper"}), ExitsWith(0));
  for (const std::string& cluster : Words{job, status.at("name").as_string().c_str(),
                                          status.at("address").as_string().c_str()}) {
    EXPECT_THAT(
        from_login({"attach", "--cluster", cluster, "--", "outputs/desk_rebuilt", "ask", "keeper"}),
        ExitsWith(0, "old 1, new 2, sent 5000000, got 5000000"));
  }
  EXPECT_THAT(from_login({"down"}), ExitsWith(0));
  EXPECT_THAT(from_login({"logs", "--cluster", job}), ExitsWith(0, "[keeper] rlrun: "));
  expect_nothing_left();
}

TEST_F(Interactive, S5_ALostConnectionEndsWhatTheDriverMadeButNotWhatItDetached) {
  std::ignore = hold_nodes();
  const Running driver = start_on("login", {"rlrun", "attach", "--", "desk", "hold", "keeper"});
  ASSERT_TRUE(driver.says("ready")) << driver.output();
  control({"cut", "login"});
  std::string status;
  EXPECT_TRUE(eventually([&] {
    status = on("node2", {"rlrun", "status", "--json"}).output;
    const auto all = boost::json::parse(status);
    return all.at("actors").as_array().size() == 1 &&
           all.at("placement_groups").as_array().empty() &&
           std::ranges::all_of(all.at("nodes").as_array(), [](const auto& node) {
             // The keeper's executable stays.
             return node.at("store").at("objects").as_int64() <= 1;
           });
  })) << status;
  control({"heal", "login"});
  EXPECT_TRUE(driver.says("rlrun: ")) << driver.output();
  EXPECT_THAT(from_login({"call", "keeper", "add", "3"}), ExitsWith(0, "3\n"));
}

TEST_F(InteractiveTraining, R4_ARunThatIsWatchedAndChangedEndsWithTheSameWeights) {
  const std::string job = submit_file("examples/grpo/reverse.sbatch");
  ASSERT_TRUE(run_.reaches_step(2)) << output_of_job(job);
  EXPECT_THAT(from_login({"status"}).output,
              testing::ContainsRegex("one_for_all.*\n +trainer/0 +alive"));
  EXPECT_THAT(from_login({"logs"}), ExitsWith(0, "step 1  reward_mean"));
  EXPECT_THAT(from_login({"call", "trainer/0", "complete", R"([{"text": "1234="}])"}),
              ExitsWith(0, R"("from_policy":true)"));
  EXPECT_THAT(from_login({"scale", "rollout", "4"}), ExitsWith(0));
  EXPECT_THAT(from_login({"restart", "rollout/3"}), ExitsWith(0, "as incarnation 1"));
  EXPECT_THAT(from_login({"attach", "--", "ask_policy", "1234="}).output,
              testing::ContainsRegex("1234=[0-9]"));
  ASSERT_THAT(finish(job), ExitsWith(0));
  EXPECT_THAT(run_.events("restart"), ElementsAre(HasSubstr("rollout/3")));
  EXPECT_EQ(run_.weights(), unbroken_weights());
  EXPECT_THAT(from_login({"logs", "--cluster", job}), ExitsWith(0, "step 80  reward_mean"));
}

TEST_F(InteractiveTraining, TheCommandsOfTheWalkThroughRun) {
  std::string script;
  bool is_code = false;
  for (const std::string& line :
       split(read_file(SOURCE_DIR "/examples/interactive/README.md"), '\n')) {
    if (line.starts_with("```")) is_code = !is_code;
    if (is_code && line != "```sh") script += line + "\n";
  }
  const Outcome outcome = on("login", {"bash", "-ex", user_.folder.write("day.sh", script)});
  EXPECT_THAT(outcome, ExitsWith(0, R"(["opened","trying the default learning rate","1234=)"));
  EXPECT_THAT(read_file(user_.folder / "train.out"), HasSubstr("with a checkpoint"));
  expect_nothing_left();
}

}  // namespace
}  // namespace rlrun::test
