// Clusters that stay, on one host.
#include "support/loopback.hpp"

namespace rlrun::test {
namespace {

/// Takes its clusters down, whatever the test has come to.
class Up : public testing::Test {
 protected:
  void TearDown() override {
    for (const char* name : {"a", "b"}) std::ignore = rlrun({"down", name});
  }
  [[nodiscard]] Outcome rlrun(const Words& arguments) const {
    return user_.run(Words{kRlrun} + arguments);
  }

  User user_;
};

TEST_F(Up, A3_DownEndsOneClusterAndItsDriverAndLeavesTheOther) {
  for (const char* name : {"a", "b"}) ASSERT_THAT(rlrun({"up", "--name", name}), ExitsWith(0));
  EXPECT_THAT(rlrun({"up", "--name", "a"}), ExitsWith(1, "a cluster named a is running already"));
  EXPECT_THAT(rlrun({"list"}).output, testing::ContainsRegex("a +running +1.*\nb +running +1"));
  EXPECT_THAT(rlrun({"down"}), ExitsWith(1, "several clusters"));

  Running driver = user_.start({"env", "RLRUN_CLUSTER=a", test_program("stand_by")});
  ASSERT_TRUE(driver.says("standing by"));
  const auto head = boost::json::parse(rlrun({"status", "--json", "--cluster=a"}).output)
                        .at("head_pid")
                        .as_int64();
  EXPECT_THAT(rlrun({"down", "a"}), ExitsWith(0));
  EXPECT_FALSE(is_running(head));
  EXPECT_THAT(driver.finish(), ExitsWith(128 + SIGTERM));
  EXPECT_THAT(user_.run({"env", "RLRUN_CLUSTER=b", test_program("stand_by"), "0"}), ExitsWith(0));
  EXPECT_THAT(rlrun({"down", "--cluster", "b"}), ExitsWith(0));
  EXPECT_THAT(rlrun({"list", "--json"}), ExitsWith(0, "[]"));
  EXPECT_THAT(rlrun({"down"}), ExitsWith(1, "no running cluster"));
}

TEST_F(Up, DownEndsAProgramThatIgnoresSigterm) {
  Running launcher =
      user_.start({kRlrun, "--", "sh", "-c", "trap '' TERM; echo started; sleep 600"});
  ASSERT_TRUE(launcher.says("started"));
  EXPECT_THAT(rlrun({"down"}), ExitsWith(0));
  EXPECT_THAT(launcher.finish(), ExitsWith(128 + SIGKILL));
}

TEST_F(Up, DownSaysThatItWaitsForADriverAndThatItHasGivenUp) {
  ASSERT_THAT(rlrun({"up", "--name=a"}), ExitsWith(0));
  Running driver =
      user_.start({"env", "--ignore-signal=TERM", "RLRUN_CLUSTER=a", test_program("stand_by")});
  ASSERT_TRUE(driver.says("standing by"));
  EXPECT_THAT(rlrun({"down", "--timeout=4"}),
              AllOf(ExitsWith(0, "waiting up to 4 s"), ExitsWith(0, "have not stopped in 4 s")));
  EXPECT_THAT(driver.finish(), ExitsWith(1));
}

TEST_F(Up, A1_OnlyAClusterWithAnInterfaceCanBeJoined) {
  ASSERT_THAT(rlrun({"up", "--name=a"}), ExitsWith(0));
  EXPECT_THAT(rlrun({"join"}), ExitsWith(1, "listens on no network"));
  ASSERT_THAT(rlrun({"up", "--name=b", "--interface=lo"}), ExitsWith(0));
  Running node = user_.start({kRlrun, "join", "--cluster=b"});
  const auto has_nodes = [&](std::size_t count) {
    return eventually([&] {
      return boost::json::parse(rlrun({"status", "--json", "--cluster=b"}).output)
                 .at("nodes")
                 .as_array()
                 .size() == count;
    });
  };
  ASSERT_TRUE(has_nodes(2));
  node.signal(SIGINT);
  EXPECT_THAT(node.finish(), ExitsWith(0));
  EXPECT_TRUE(has_nodes(1));
}

TEST_F(Up, AClusterThatCanBeJoinedWaitsForItsMinNodes) {
  EXPECT_THAT(rlrun({"up", "--name=a", "--interface=lo", "--min-nodes=2", "--join-timeout=2"}),
              ExitsWith(1, "of 2 nodes joined within 2 s"));
}

TEST_F(Up, ANodeThatJoinsFromASlurmJobGetsTheLabelOfItsRank) {
  ASSERT_THAT(rlrun({"up", "--name=a", "--interface=lo"}), ExitsWith(0));
  const Running node =
      user_.start({"env", "SLURM_JOB_ID=5", "SLURM_STEP_ID=0", "SLURM_NODEID=2", kRlrun, "join",
                   "--cluster=a", "--label-nodes=role=train:2", "--label-nodes=role=infer:1"});
  ASSERT_TRUE(eventually([&] { return user_.status().at("nodes").as_array().size() == 2; }))
      << node.output();
  EXPECT_THAT(serialize(user_.status().at("nodes")), HasSubstr(R"("role":"infer")"));
}

TEST_F(Up, TheDoctorWarnsOfLimitsAndOfGpusThatAreNotThere) {
  const Outcome outcome = user_.run(
      {"prlimit", "--nofile=512", "env", "CUDA_VISIBLE_DEVICES=GPU-absent", kRlrun, "doctor"});
  EXPECT_THAT(outcome, AllOf(ExitsWith(0, "raise `ulimit -Hn`"),
                             ExitsWith(0, "driver does not list GPU GPU-absent")));
}

TEST_F(Up, ADryRunPrintsThePlanAndRunsNothing) {
  user_.folder.write("lab.toml", R"(
    head_address = "203.0.113.9"
    commands = {create = "touch ran", list = "touch ran", delete = "touch ran"}
    pools.gpu = {min = 1, max = 4, type = "it's big", spot = true, setup = "apt-get install x"})");
  const Outcome outcome = rlrun({"up", "--cloud", "lab.toml", "--dry-run"});
  for (const char* text :
       {"cluster lab", "over TLS (--untrusted-network)", "1 spot VMs at first, and up to 4",
        R"(RLRUN_TYPE='it'\''s big' sh -c 'touch ran')", "set up: apt-get install x"}) {
    EXPECT_THAT(outcome, ExitsWith(0, text));
  }
  EXPECT_FALSE(std::filesystem::exists(user_.folder / "ran"));
}

TEST_F(Up, ACloudStateOfFormat1LetsDownDeleteTheVms) {
  user_.folder.write(
      "home/clouds/old.json",
      R"({"format":1,"id":"00000000000000ab","path":")" + user_.folder / "gone.toml" +
          R"(","aws_profile":"","text":"timeouts.list_lag = 0\npools.p.count = 1\n[commands]\ncreate = 'false'\nlist = 'echo vm7 p'\ndelete = 'touch $RLRUN_VM'"})");
  EXPECT_THAT(rlrun({"down"}), ExitsWith(0, "deleted vm7"));
  EXPECT_TRUE(std::filesystem::exists(user_.folder / "vm7"));
}

TEST_F(Up, ADeletionThatFailsIsReportedAndNotForgotten) {
  user_.folder.write("lab.toml", R"(
    timeouts.list_lag = 0
    pools.p.max = 1
    commands = {create = "false", list = "[ ! -e made ] || echo vm7 p", delete = "echo denied >&2; false"})");
  EXPECT_THAT(rlrun({"--cloud", "lab.toml", "--interface=lo", "--", "touch", "made"}),
              AllOf(ExitsWith(1, "may still be running"), ExitsWith(1, "denied")));
  EXPECT_THAT(rlrun({"list"}), ExitsWith(0, "abandoned"));
}

}  // namespace
}  // namespace rlrun::test
