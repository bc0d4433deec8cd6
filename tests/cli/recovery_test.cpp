// What the launcher does when its services die, and what it says at the end.
#include "support/loopback.hpp"

namespace rlrun::test {
namespace {

const Words kUntilStopped{"sh", "-c", "echo started; until [ -e stop ]; do sleep 0.05; done"};

int daemon_of(const User& user, std::size_t node) {
  return user.status().at("nodes").at(node).at("pid").to_number<int>();
}

TEST(Recovery, TheSummaryLeadsWithTheFirstCause) {
  const auto ends_with_summary = [](int deaths) {
    return testing::ContainsRegex(
        fmt::format("rlrun: the first failure was this: role on [^ ]+ exited with status 10 "
                    "[^\n]*\n +crash number 1\n"
                    "  In all: deaths of actors {}, lost nodes 0, restarts of the head 0\n$",
                    deaths));
  };
  for (const int crashes : {2, 3}) {
    const Outcome outcome =
        User().run({kRlrun, "--", test_program("fatal_role"), std::to_string(crashes)});
    EXPECT_THAT(outcome, ExitsWith(crashes == 2 ? 0 : 1));
    EXPECT_THAT(outcome.output, ends_with_summary(crashes));
  }
  EXPECT_EQ(User().run({kRlrun, "--", test_program("fatal_role"), "0"}).output, "");
}

TEST(Recovery, AKilledDaemonIsReportedAndReplacedAndEveryRankEndsWell) {
  const User user;
  LoopbackCluster cluster(user, {.nodes = 2}, kUntilStopped);
  ASSERT_TRUE(cluster.head().says("started"));
  const int daemon = daemon_of(user, 1);
  kill(daemon, SIGKILL);
  EXPECT_TRUE(eventually([&] { return daemon_of(user, 1) != daemon; }));
  user.folder.write("stop", "");
  EXPECT_THAT(cluster.head().finish(), ExitsWith(0, " is lost: its daemon died"));
  EXPECT_THAT(cluster.last().finish(), ExitsWith(0, "died of SIGKILL; starting another"));
}

TEST(Recovery, UnderAPid1ThatNeverReapsACleanRunIsSilentAndGivesZeroOnEveryRank) {
  if (geteuid() != 0) GTEST_SKIP() << "a namespace of process ids needs root";
  const User user;
  const ReservedPort port;
  // `sleep` is process 1, and reaps neither the shell nor any orphan.
  const std::string ranks = R"(
      for rank in 0 1 2; do ("$@"; echo "rank ended with $?") & done
      exec sleep 600)";
  const Running all =
      user.start({"unshare", "--pid", "--fork", "--kill-child", "--mount-proc", "sh", "-c", ranks,
                  "sh", kRlrun, "--symmetric", "--address", port.address(), "--min-nodes", "3",
                  "--", test_program("fatal_role"), "0"});
  EXPECT_TRUE(eventually([&] { return std::ranges::count(all.output(), '\n') >= 3; }));
  EXPECT_EQ(all.output(), "rank ended with 0\nrank ended with 0\nrank ended with 0\n");
}

TEST(Recovery, AHeadThatCannotReadItsJournalEndsTheRunWithTheCause) {
  User user;
  const Scratch temporary;
  user.environment["TMPDIR"] = temporary.path();
  Running launcher = user.start(Words{kRlrun, "--"} + kUntilStopped);
  ASSERT_TRUE(launcher.says("started"));
  const int head = user.status().at("head_pid").to_number<int>();
  const auto folder = std::filesystem::directory_iterator(temporary.path())->path().filename();
  std::filesystem::remove(temporary.path() / folder / "journal.db-wal");
  temporary.write(folder / "journal.db", std::string(kKiB, 'x'));
  kill(head, SIGKILL);
  const Outcome outcome = launcher.finish();
  EXPECT_THAT(outcome, ExitsWith(1, "cannot use the journal"));
  EXPECT_THAT(outcome.output, HasSubstr("which ends the cluster"));
}

TEST(Recovery, AFolderThatCannotTakeTheJournalIsNamed) {
  User user;
  user.environment["TMPDIR"] = user.folder / "absent";
  EXPECT_THAT(user.run({kRlrun, "--", "true"}), ExitsWith(1, "absent (TMPDIR): No such file"));
  EXPECT_TRUE(std::filesystem::is_empty(user.folder / "home/clusters"));
}

}  // namespace
}  // namespace rlrun::test
