// `--cloud` with the user's own commands, which are tests/programs/mock_cloud.sh.
#include "cluster/bed.hpp"

namespace rlrun::test {
namespace {

class Cloud : public Bed {
 protected:
  void SetUp() override {
    Bed::SetUp();
    if (IsSkipped()) return;
    hide_files_from(nodes_);
    std::filesystem::create_directory(user_.folder / "vms");
    std::filesystem::copy(SOURCE_DIR "/tests/programs/mock_cloud.sh", user_.folder / "mock");
  }

  void describe(const std::string& pool, const std::string& top = "") const {
    user_.folder.write("lab.toml", top + R"(
      commands = {create = "./mock create", list = "./mock list", delete = "./mock delete"}
      timeouts = {list_lag = 8, list_interval = 0.5, idle = 1, lost = 2}
      [pools.small]
      )" + pool);
  }

  [[nodiscard]] long vms() const {
    return std::distance(std::filesystem::directory_iterator(user_.folder / "vms"), {});
  }

  const Words launch_{"rlrun", "--cloud", "lab.toml", "--node-timeout=4", "--"};
};

TEST_F(Cloud, APoolGrowsWhileWorkWaitsAndShrinksWhenIdleButKeepsAnOnlyCopy) {
  describe("min = 0\nmax = 3\nresources.slot = 1");
  Running launcher = start_on("login", launch_ + Words{"roll_call", "hold", "2", "0"});
  ASSERT_TRUE(launcher.says("held on node1 node2.")) << launcher.output();
  EXPECT_EQ(vms(), 2);
  user_.folder.write("release", "");
  ASSERT_TRUE(launcher.says("it is idle")) << launcher.output();
  EXPECT_FALSE(eventually([&] { return vms() == 0; }, 3s));
  user_.folder.write("forget", "");
  EXPECT_TRUE(eventually([&] { return vms() == 0; })) << launcher.output();
  EXPECT_EQ(live_nodes(), "login");
  user_.folder.write("end", "");
  EXPECT_THAT(launcher.finish(), ExitsWith(0, "it has 1048576 bytes"));
  EXPECT_THAT(launcher.output(), Not(HasSubstr("failure")));
}

TEST_F(Cloud, P4_WhatNoPoolCouldHoldFailsAtOnceAndMakesNoVm) {
  describe("min = 0\nmax = 3\ncpus = 2");
  EXPECT_THAT(on("login", launch_ + Words{"stand_by", "0", "3"}),
              ExitsWith(1, "needs 3 cpus; the best node, a node of small, has 2"));
  EXPECT_THAT(on("login", launch_ + Words{"stand_by", "0", "1"}), ExitsWith(0, "deleted vm-"));
}

TEST_F(Cloud, AVmWhoseNodeStaysLostIsReplaced) {
  describe("resources.slot = 1");
  Running launcher = start_on("login", launch_ + Words{"roll_call", "hold", "1", "1"});
  ASSERT_TRUE(launcher.says("held on node1.")) << launcher.output();
  control({"crash", "node1"});
  ASSERT_TRUE(launcher.says("its node has been lost for 2 s")) << launcher.output();
  control({"boot", "node1"});
  hide_files_from({"node1"});
  for (const char* file : {"release", "forget", "end"}) user_.folder.write(file, "");
  EXPECT_THAT(launcher.finish(), ExitsWith(0, "an object is on node1"));
  EXPECT_EQ(vms(), 0);
}

TEST_F(Cloud, S5_HoweverTheLauncherEndsNoVmIsLeftThoughTheListLags) {
  describe("count = 2");
  user_.environment["LAG"] = "5";
  for (const char* signal : {"INT", "KILL"}) {
    Running launcher = start_launcher(launch_ + Words{"stand_by"});
    ASSERT_TRUE(eventually([&] { return vms() == 2; }));
    signal_launcher(signal);
    EXPECT_NE(launcher.finish().status, 0);
    expect_nothing_left();
    EXPECT_EQ(vms(), 0);
  }
}

TEST_F(Cloud, S5_AfterAllOfRlrunIsKilledStatusWarnsAndDownWaitsForTheList) {
  describe("count = 2");
  user_.environment["LAG"] = "5";
  const Running launcher = start_on("login", {"rlrun", "up", "--cloud", "lab.toml"});
  ASSERT_TRUE(eventually([&] {
    return std::filesystem::exists(user_.folder / "vms/2/facts") &&
           std::filesystem::exists(user_.folder / "vms/1/facts");
  }));
  reboot_login();
  std::filesystem::remove(user_.folder / "lab.toml");
  EXPECT_THAT(on("login", {"rlrun", "status"}), ExitsWith(1, "VMs may be left"));
  EXPECT_THAT(on("login", {"rlrun", "list"}), ExitsWith(0, "`rlrun down lab` deletes them"));
  EXPECT_THAT(on("login", {"rlrun", "down"}), ExitsWith(0));
  EXPECT_EQ(vms(), 0);
  EXPECT_THAT(on("login", {"rlrun", "list"}), ExitsWith(0, "no clusters"));
}

TEST_F(Cloud, S5_AVmThatNoListShowsIsDeletedByItsIdAndTheReminderStays) {
  describe("count = 1");
  user_.environment["LAG"] = "600";
  Running launcher = start_launcher(launch_ + Words{"stand_by"});
  ASSERT_TRUE(eventually([&] { return vms() == 1; }));
  signal_launcher("INT");
  EXPECT_THAT(launcher.finish().output, HasSubstr("the cloud has never listed vm-1"));
  EXPECT_EQ(vms(), 0);
  EXPECT_THAT(on("login", {"rlrun", "list"}), ExitsWith(0, "`rlrun down lab` deletes them"));
}

TEST_F(Cloud, SetUpWaitsForCloudInit) {
  describe("setup = 'test -e ~/initialised'");
  ASSERT_THAT(on("node1", {"sh", "-ec", R"(
      mount -t tmpfs tmpfs /usr/local/bin && cd /usr/local/bin
      echo 'test "$*" = "status --wait" && touch ~/initialised' >cloud-init && chmod +x cloud-init)"}),
              ExitsWith(0));
  EXPECT_THAT(on("login", launch_ + Words{"true"}), ExitsWith(0));
}

TEST_F(Cloud, AFailedSetUpOrCreationEndsTheLaunchWithItsCauseAndNoVm) {
  describe("setup = 'echo no such package >&2; false'");
  EXPECT_THAT(on("login", launch_ + Words{"true"}), ExitsWith(1, "no such package"));
  EXPECT_EQ(vms(), 0);
  user_.folder.write("sold-out", "");
  EXPECT_THAT(on("login", launch_ + Words{"true"}), ExitsWith(1, "no capacity"));
}

TEST_F(Cloud, A2_AtPublicAddressesThatNoInterfaceHasNodesMeetWithoutUcx) {
  describe("count = 2", "addresses = 'public'");
  user_.folder.write(
      "job.yaml",
      "name: g\nexecution: parallel\n---\nname: t\nrun: echo $RLRUN_HOST binds $RLRUN_BIND");
  user_.environment["NETWORK"] = "203.0.113";
  ASSERT_THAT(user_.run({"sh", "-ec", R"(
      for n in 1 2; do
        ip -n $0-node$n route add default dev eth0
        for hook in prerouting output; do
          ip netns exec $0-node$n nft "table ip cloud { chain $hook {
            type nat hook $hook priority -100; ip daddr 203.0.113.10$n dnat to 10.77.0.10$n; }; }"
        done
        for host in login node$((3 - n)); do ip -n $0-$host route add 203.0.113.10$n via 10.77.0.10$n; done
      done)",
                         user_.environment.at("TESTBED_NAME")}),
              ExitsWith(0));
  const Outcome outcome =
      on("login",
         launch_ + Words{"sh", "-c", "roll_call compare && rlrun doctor && rlrun group job.yaml"});
  EXPECT_THAT(outcome, ExitsWith(0, "203.0.113.102 on eth0"));
  EXPECT_THAT(outcome.output, testing::ContainsRegex("203.0.113.10. binds 10.77.0.10."));
  EXPECT_THAT(outcome.output, testing::ContainsRegex("all +links, without UCX"));
}

}  // namespace
}  // namespace rlrun::test
