// `rlrun --hosts`, to hosts that have neither rlrun nor the user's files.
#include "base/text.hpp"
#include "cluster/bed.hpp"
#include "support/training.hpp"

namespace rlrun::test {
namespace {

class Ssh : public Bed {
 protected:
  void SetUp() override {
    Bed::SetUp();
    if (!IsSkipped()) hide_files_from(nodes_);
  }

  [[nodiscard]] std::string copies_on(const std::string& host) const {
    return on(host, {"sh", "-c", "ls -i ~root/.cache/rlrun/copies"}).output;
  }
};

TEST_F(Ssh, R4_TheExampleEndsWithTheSameWeights) {
  if (!std::filesystem::exists(kRlrun + "-train")) GTEST_SKIP() << "this build has no LibTorch";
  ASSERT_THAT(on("login", Words{"rlrun", "--hosts", "node[1-2]", "--"} + kTrain + kShortRun),
              ExitsWith(0));
  const TrainingRun run(user_.folder / "outputs/reverse");
  EXPECT_EQ(run.weights(), unbroken_weights(kShortRun));
  EXPECT_THAT(run.events("start"), AllOf(testing::Contains(HasSubstr("on node2")),
                                         testing::Each(HasSubstr(" on node"))));
  EXPECT_THAT(leftovers(), IsEmpty());
}

TEST_F(Ssh, WhatAHostLacksIsCopiedOnceAndArgumentsAndVariablesArriveUnchanged) {
  // One host has a library less, and another a home that cannot be written to.
  ASSERT_THAT(on("node2", {"sh", "-c", "mount --bind /dev/null $(realpath /usr/lib/*/libfmt.so)"}),
              ExitsWith(0));
  ASSERT_THAT(
      on("node3", {"sh", "-c",
                   "echo export TMPDIR=/run/scratch >~root/.bashrc && mount -o remount,ro ~root"}),
      ExitsWith(0));
  user_.environment["ODD"] = "a 'b' \"c\" $(touch pwned) `d`\n\xff";
  user_.folder.write("my hosts",
                     "# all three\r\nnode1 slots=8\r\nroot@node2:22\r\n10.77.0.103\r\nnode1\r\n");
  const Words launch{"rlrun", "--hostfile", "my hosts", "--label", "odd=it's $HOME",
                     "--",    "roll_call",  "compare",  "",        "*",
                     "a b;c", "--",         "'"};
  ASSERT_THAT(on("login", launch), ExitsWith(0, "the same on node3"));
  const std::string copies = copies_on("node2");
  EXPECT_GT(split(copies, '\n').size(), split(copies_on("node1"), '\n').size());
  ASSERT_THAT(on("login", launch), ExitsWith(0, "the same on node2"));
  EXPECT_EQ(copies_on("node2"), copies);
  EXPECT_THAT(on("node3", {"ls", "/run/scratch/rlrun-0/copies"}), ExitsWith(0));
}

TEST_F(Ssh, ALibraryThatOnlyWorkersLoadIsBroughtAndOldCopiesGo) {
  const std::string old =
      "mkdir -p ~root/.cache/rlrun/copies; touch -d '31 days ago' ~root/.cache/rlrun/copies/old";
  ASSERT_THAT(on("node1", {"sh", "-c", old}), ExitsWith(0));
  const std::string library = BUILD_DIR "/tests/fake_nvml/libnvidia-ml.so.1";
  EXPECT_THAT(on("login", {"rlrun", "--hosts", "node1", "--", "roll_call", "load", library}),
              ExitsWith(0));
  EXPECT_THAT(copies_on("node1"), Not(HasSubstr("old")));
}

TEST_F(Ssh, TheApiProgramsRunFromAHostThatIsInTheListAndFromOneThatIsNot) {
  EXPECT_THAT(on("login", {"rlrun", "--hosts", "login,node1", "--", "sh", "-c",
                           "api_actors && stand_by 0 && rlrun status --json"}),
              AllOf(ExitsWith(0), Not(ExitsWith(0, "launcher"))));
  EXPECT_THAT(on("login", {"rlrun", "--hosts", "node[1-3]", "--", "sh", "-c",
                           "api_actors && api_supervision && api_channels"}),
              ExitsWith(0));
}

TEST_F(Ssh, TheUsersConfigIsUsed) {
  ASSERT_THAT(on("login", {"sh", "-ec", R"(
      { cat /etc/ssh/ssh_config; printf '%s\n' 'Host far' 'HostName node3' 'ProxyJump node1' 'RemoteCommand tmux' 'RequestTTY force'; } >/run/config
      mount --bind /run/config /etc/ssh/ssh_config)"}),
              ExitsWith(0));
  ASSERT_THAT(
      on("node3", {"sh", "-c", "echo 'printf Welcome; echo mind the quota >&2' >~root/.bashrc"}),
      ExitsWith(0));
  EXPECT_THAT(on("login", {"rlrun", "--hosts", "far", "--", "roll_call", "compare"}),
              ExitsWith(0, "the same on node3"));
}

TEST_F(Ssh, ThisHostMayBeReachedBySshUnderAnotherName) {
  ASSERT_THAT(on("login", {"sh", "-ec", R"(
      { cat /etc/ssh/sshd_config; echo SetEnv RLRUN_CACHE=/run/scratch; } >/run/config
      /usr/sbin/sshd -f /run/config -p 2222 -o PidFile=/run/listening
      until [ -s /run/listening ]; do sleep 0.1; done)"}),
              ExitsWith(0));
  EXPECT_THAT(on("login", {"rlrun", "--hosts", "localhost:2222", "--", "stand_by", "0"}),
              ExitsWith(0));
}

TEST_F(Ssh, AHostThatCannotBeUsedIsNamedWithTheCause) {
  EXPECT_THAT(on("login", {"rlrun", "--hosts", "node1,node2:23", "--", "echo", "ran"}),
              AllOf(ExitsWith(1, "cannot start a node on node2:23: ssh exited"),
                    ExitsWith(1, "Connection refused\n")));
  EXPECT_THAT(on("login", {"rlrun", "--hosts", "node1", "--spill-dir", "/absent", "--", "true"}),
              ExitsWith(1, "cannot use --spill-dir /absent on node1"));
  EXPECT_THAT(
      on("login", {"rlrun", "--hosts", "node1,nobody", "--min-nodes=1", "--", "echo", "ran"}),
      ExitsWith(0, "ran"));
  expect_nothing_left();
}

TEST_F(Ssh, ARebootedHostRejoinsAndGetsItsActorBack) {
  Running launcher =
      start_on("login", {"rlrun", "--hosts", "node1", "--node-timeout=3", "--resources",
                         R"({"slot": 1})", "--", "roll_call", "hold", "1", "1"});
  ASSERT_TRUE(launcher.says("held on node1."));
  control({"crash", "node1"});
  ASSERT_TRUE(launcher.says("node1 is lost"));
  control({"boot", "node1"});
  hide_files_from({"node1"});
  for (const char* file : {"release", "forget", "end"}) user_.folder.write(file, "");
  EXPECT_THAT(launcher.finish(), ExitsWith(0, "an object is on node1"));
}

TEST_F(Ssh, S5_HoweverTheLauncherEndsNothingIsLeft) {
  for (const char* signal : {"INT", "TERM", "KILL"}) {
    Running launcher = start_launcher({"rlrun", "--hosts", "node[1-3]", "--", "stand_by"});
    ASSERT_TRUE(launcher.says("standing by"));
    signal_launcher(signal);
    EXPECT_NE(launcher.finish().status, 0);
    expect_nothing_left();
  }
}

TEST_F(Ssh, A1_AClusterThatStaysKeepsItsTokenAndEndsWithDown) {
  user_.environment["RLRUN_TOKEN"] = "the-secret";
  ASSERT_THAT(on("login", {"rlrun", "up", "--name", "lab", "--hosts", "node[1-2]"}), ExitsWith(0));
  EXPECT_EQ(live_nodes(), "login node1 node2");
  EXPECT_THAT(on("login", {"env", "RLRUN_CLUSTER=lab", "roll_call", "compare"}),
              ExitsWith(0, "the same on node2"));
  const std::string search = R"(grep -rls 'the-secre[t]' /proc/[0-9]*/cmdline "$@")";
  EXPECT_EQ(on("login", {"sh", "-c", search, "sh", "home"}).output, "");
  EXPECT_EQ(
      on("node1", {"env", "-u", "RLRUN_TOKEN", "sh", "-c", search + " /proc/[0-9]*/environ ~root"})
          .output,
      "");
  EXPECT_THAT(on("login", {"env", "RLRUN_TOKEN=other", "rlrun", "down", "lab"}),
              ExitsWith(1, "different token"));

  const std::string head = boost::json::serialize(status_of("lab").at("head_pid"));
  EXPECT_THAT(
      on("login",
         {"sh", "-c", "kill -KILL $(pgrep --parent $(ps -o ppid= " + head + ") rlrun-provision)"}),
      ExitsWith(0));
  EXPECT_TRUE(eventually([&] {
    return on("login", {"cat", "home/logs/lab.log"}).output.find("starting it again") !=
           std::string::npos;
  }));
  EXPECT_TRUE(eventually([&] { return live_nodes() == "login node1 node2"; }));
  EXPECT_THAT(on("login", {"rlrun", "down", "lab"}), ExitsWith(0));
  expect_nothing_left();
}

}  // namespace
}  // namespace rlrun::test
