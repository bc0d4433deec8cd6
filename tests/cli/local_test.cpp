// `rlrun -- PROGRAM`, and programs that start a cluster by themselves.
#include <fmt/format.h>
#include <unistd.h>

#include <csignal>

#include "base/os/files.hpp"
#include "base/text.hpp"
#include "support/loopback.hpp"

namespace rlrun::test {
namespace {

namespace fs = std::filesystem;

const Words kIdle{"sh", "-c", "echo started; exec sleep 600"};

/// All processes that have this user's RLRUN_HOME.
std::vector<int> processes_of(const User& user) {
  std::vector<int> pids;
  for (const auto& entry : fs::directory_iterator("/proc")) {
    const auto pid = parse_number<int>(entry.path().filename().string());
    try {
      if (pid &&
          read_file(entry.path() / "environ").find(user.folder / "home") != std::string::npos) {
        pids.push_back(*pid);
      }
    } catch (const std::exception&) {
      continue;  // It has ended, or is another user's.
    }
  }
  return pids;
}

bool leaves_nothing(const User& user) {
  return eventually(
      [&] { return processes_of(user).empty() && fs::is_empty(user.folder / "home/clusters"); });
}

class ApiProgram : public testing::TestWithParam<std::string> {
 protected:
  static Words program() { return {test_program("api_" + GetParam())}; }
  User user_;
};
INSTANTIATE_TEST_SUITE_P(Api, ApiProgram,
                         testing::Values("actors", "objects", "supervision", "channels", "services",
                                         "coroutines"),
                         [](const auto& info) { return info.param; });

TEST_P(ApiProgram, RunsAlone) {
  EXPECT_THAT(user_.run(program()), ExitsWith(0));
  EXPECT_THAT(processes_of(user_), IsEmpty());
}

TEST_P(ApiProgram, RunsUnderRlrun) {
  EXPECT_THAT(user_.run(Words{kRlrun, "--"} + program()), ExitsWith(0));
  EXPECT_THAT(processes_of(user_), IsEmpty());
}

TEST_P(ApiProgram, LinksNeitherCafNorUcx) {
  EXPECT_THAT(user_.run(Words{"ldd"} + program()).output,
              AllOf(HasSubstr("librlrun"), Not(HasSubstr("libcaf")), Not(HasSubstr("libuc")),
                    Not(HasSubstr("torch"))));
}

TEST(Local, TheProgramGetsItsArgumentsUnchangedAndGivesItsStatus) {
  const Outcome outcome = User().run({kRlrun, "--", "sh", "-c", R"(printf '<%s>' "$@"; exit 42)",
                                      "sh", "--", "--help", "a b", "", "$HOME"});
  EXPECT_EQ(outcome.output, "<--><--help><a b><><$HOME>");
  EXPECT_EQ(outcome.status, 42);
}

TEST(Local, AProgramsDeathBySignalIsNamed) {
  EXPECT_THAT(User().run({kRlrun, "--", "sh", "-c", "kill -KILL $$"}),
              ExitsWith(137, "rlrun: sh died of SIGKILL"));
}

TEST(Local, SignalsArePassedOn) {
  const User user;
  Running launcher = user.start(
      {kRlrun, "--", "sh", "-c",
       "trap 'echo usr1' USR1; trap 'exit 5' TERM; echo started; while :; do sleep 0.05; done"});
  ASSERT_TRUE(launcher.says("started"));
  launcher.signal(SIGUSR1);
  ASSERT_TRUE(launcher.says("usr1"));
  launcher.signal(SIGTERM);
  EXPECT_THAT(launcher.finish(), ExitsWith(5));
}

TEST(Local, S5_DaemonisedChildrenEndWithTheCluster) {
  const User user;
  EXPECT_THAT(user.run({kRlrun, "--", "sh", "-c", "(setsid sleep 600 &)"}), ExitsWith(0));
  EXPECT_THAT(processes_of(user), IsEmpty());
}

TEST(Local, TheChildrenOfTheShellThatItReplacedAreLeftAlone) {
  EXPECT_THAT(
      User().run(
          {"bash", "-c",
           R"sh(bash -c 'sleep 600 & echo $! >pid; exec "$0" -- true' "$0"; kill "$(cat pid)")sh",
           kRlrun}),
      ExitsWith(0));
}

TEST(Local, S5_AKilledLauncherOrLoneDriverLeavesNothing) {
  User user;
  const Scratch temporary;
  user.environment["TMPDIR"] = temporary.path();
  for (const Words& launcher : {Words{kRlrun, "--"}, Words{}}) {
    Running running = user.start(launcher + Words{test_program("stand_by")});
    ASSERT_TRUE(running.says("standing by"));
    running.signal(SIGKILL);
    EXPECT_TRUE(leaves_nothing(user));
    EXPECT_TRUE(fs::is_empty(temporary.path()));
  }
}

TEST(Local, S5_AKilledLaunchersScriptEndsWithItsChildrenThoughTheyIgnoreSigterm) {
  const User user;
  const Running launcher =
      user.start({kRlrun, "--", "sh", "-c", "trap '' TERM; sleep 600 & echo $! started; wait"});
  ASSERT_TRUE(launcher.says("started"));
  const int child = std::stoi(launcher.output());
  // The launcher forks it just after the program.
  const Words find_watch{"pgrep", "--parent", std::to_string(launcher.pid()), "rlrun-watch"};
  ASSERT_TRUE(eventually([&] { return user.run(find_watch).status == 0; }));
  launcher.signal(SIGKILL);
  EXPECT_TRUE(eventually([&] { return !is_running(child); }));
}

TEST(Local, ActorsOutputIsMarkedAndStaysText) {
  const User user;
  const Outcome outcome =
      user.run({kRlrun, "--log-dir", "logs", "--", test_program("stand_by"), "0"});
  EXPECT_THAT(outcome.output, AllOf(HasSubstr("[sentry/0] on duty \\x1b[2J\n"),
                                    HasSubstr("[sentry/1] unfinished line\n")));
  EXPECT_THAT(read_file(user.folder / "logs/sentry-1.log"), HasSubstr("on duty"));
}

TEST(Local, C5_AWaitThatLastsSaysWhatItIsFor) {
  const User user;
  const Running launcher =
      user.start({kRlrun, "--num-cpus", "1", "--", test_program("stand_by"), "0", "1"});
  EXPECT_TRUE(launcher.says("waiting for Sentry::report on sentry/1 (needs 1 cpus; "));
  EXPECT_THAT(user.run({kRlrun, "status"}).output,
              AllOf(testing::ContainsRegex("sentry/1 +pending .* has 0 free"),
                    testing::ContainsRegex("driver [0-9]+ +waits for Sentry::report on sentry/1")));
}

TEST(Local, WorkersRunTheExecutableAsItWasWhenTheDriverStarted) {
  const User user;
  fs::copy(test_program("stand_by"), user.folder / "program");
  const Running driver =
      user.start({kRlrun, "--", "sh", "-c",
                  "exec 3<program; rm program; echo junk >program; exec /proc/self/fd/3 0"});
  EXPECT_TRUE(driver.says("standing by")) << driver.output();
}

TEST(Local, A1_ItListensOnNoAddressAndShowsItsTokenNowhere) {
  const User user;
  const Running launcher = user.start({kRlrun, "--", test_program("stand_by")});
  ASSERT_TRUE(launcher.says("standing by"));
  const std::string token = read_file(user.folder / "home/token").substr(0, 64);
  const std::string sockets = user.run({"ss", "--tcp", "--udp", "--all", "--processes"}).output;
  for (const int pid : processes_of(user)) {
    EXPECT_THAT(sockets, Not(HasSubstr(fmt::format("pid={},", pid))));
    EXPECT_THAT(read_file(fmt::format("/proc/{}/cmdline", pid)), Not(HasSubstr(token)));
  }
  fs::permissions(user.folder / "home/token", fs::perms::others_read, fs::perm_options::add);
  EXPECT_THAT(user.run({kRlrun, "--", "true"}), ExitsWith(1, "chmod 600"));
}

TEST(Local, A3_ClustersShareANodeButNotAName) {
  const User user;
  Running first = user.start(Words{kRlrun, "--name", "one", "--"} + kIdle);
  const Running second = user.start(Words{kRlrun, "--name", "two", "--"} + kIdle);
  ASSERT_TRUE(first.says("started") && second.says("started"));
  EXPECT_THAT(user.run({kRlrun, "--name", "one", "--", "true"}),
              ExitsWith(1, "named one is running already"));
  EXPECT_THAT(user.run({kRlrun, "status"}), ExitsWith(1, "choose one with --cluster: one (on "));
  first.signal(SIGTERM);
  first.finish();
  EXPECT_EQ(user.status().at("name"), "two");
}

TEST(Local, ARecordOfFormat1WhoseClusterHasEndedGivesUpItsName) {
  const User user;
  user.folder.write(
      "home/clusters/old.json",
      fmt::format(
          R"({{"format":1,"name":"old","id":"00000000000000ab","head":{{"machine":"gone","socket":"s","host":"","port":0}},"hostname":"{}","job":"","launch":""}})",
          host_name()));
  EXPECT_THAT(user.run({kRlrun, "--name", "old", "--", "rlrun", "status"}),
              ExitsWith(0, "cluster old"));
}

/// Puts the programs where any account can run them.
void open_to_strangers(User& user) {
  for (const std::string& file :
       Words{kRlrun, test_program("stand_by"), BUILD_DIR "/lib/librlrun.so.0"}) {
    fs::copy(file, user.folder.path());
  }
  fs::permissions(user.folder.path(), fs::perms::all);
  user.environment["LD_LIBRARY_PATH"] = user.folder.path();
}

TEST(Local, A3_TwoAccountsRunClustersOfOneNameSideBySide) {
  if (geteuid() != 0) GTEST_SKIP() << "becoming other users needs root";
  User user;
  open_to_strangers(user);
  const auto start_as = [&](int number, const std::string& seconds) {
    const std::string id = std::to_string(number + getpid());
    return user.start({"setpriv", "--reuid", id, "--regid", id, "--clear-groups", "env",
                       "RLRUN_HOME=" + id, "./rlrun", "--name=same", "--", "./stand_by", seconds});
  };
  Running first = start_as(1'800'000'000, "600");
  ASSERT_TRUE(first.says("standing by")) << first.output();
  EXPECT_THAT(start_as(1'900'000'000, "0").finish(), ExitsWith(0, "standing by"));
  first.signal(SIGTERM);
  EXPECT_THAT(first.finish(), ExitsWith(128 + SIGTERM));
}

TEST(Local, ALimitOnProcessesIsNamedWhereverItStrikes) {
  if (geteuid() != 0) GTEST_SKIP() << "becoming a user who has no other process needs root";
  User user;
  open_to_strangers(user);
  const std::string stranger = std::to_string(2'000'000'000 + getpid());
  for (int limit = 1; limit <= 20; ++limit) {
    EXPECT_THAT(
        user.run({"prlimit", fmt::format("--nproc={}", limit), "setpriv", "--reuid", stranger,
                  "--regid", stranger, "--clear-groups", "./rlrun", "--", "./stand_by", "0"})
            .output,
        HasSubstr(fmt::format("`ulimit -u` is {};", limit)));
  }
}

TEST(Status, JsonHasTheNodesAndTheActors) {
  const User user;
  const Running launcher =
      user.start({kRlrun, "--num-cpus=3", "--num-gpus", "h100:4", "--label", "rack=a=1", "--label",
                  "b=2", "--resources", R"({"sandbox": 2.5})", "--", test_program("stand_by")});
  ASSERT_TRUE(launcher.says("standing by"));
  const auto status = user.status();
  const auto& node = status.at("nodes").at(0);
  EXPECT_EQ(node.at("state"), "alive");
  EXPECT_EQ(node.at("resources").at("cpus"), 3);
  EXPECT_EQ(node.at("resources").at("gpus"), 4);
  EXPECT_EQ(node.at("resources").at("custom").at("sandbox"), 2.5);
  EXPECT_EQ(node.at("labels").at("rack"), "a=1");
  const auto* actor = live_actor(status, "sentry/1");
  ASSERT_NE(actor, nullptr);
  EXPECT_EQ(actor->at("node"), node.at("hostname"));
  EXPECT_EQ(actor->at("incarnation"), 0);
  EXPECT_TRUE(is_running(actor->at("pid").to_number<int>()));
}

TEST(Status, AStoppedHeadMakesItFailAndNotHang) {
  const User user;
  const Running launcher = user.start(Words{kRlrun, "--node-timeout", "0", "--"} + kIdle);
  ASSERT_TRUE(launcher.says("started"));
  const int head = user.status().at("head_pid").to_number<int>();
  kill(head, SIGSTOP);
  EXPECT_THAT(user.run({kRlrun, "status"}), ExitsWith(1, "did not answer within 5 s"));
  kill(head, SIGCONT);
}

TEST(Local, StopEndsADriverThatNeverAsksAndSaysWhenThereIsNone) {
  const User user;
  Running driver = user.start({kRlrun, "--", test_program("stand_by")});
  ASSERT_TRUE(driver.says("standing by"));
  EXPECT_THAT(user.run({kRlrun, "stop"}), ExitsWith(0));
  EXPECT_THAT(driver.finish(), ExitsWith(128 + SIGTERM));
  EXPECT_THAT(user.run({kRlrun, "--", "rlrun", "stop"}), ExitsWith(1, "no driver runs"));
}

}  // namespace
}  // namespace rlrun::test
