// What each command says when it has no cluster to work on.
#include <list>

#include "base/os/files.hpp"
#include "cli/office.hpp"

namespace rlrun::test {
namespace {

void expect_all_to_say(const User& user, const std::string& text) {
  const std::vector<Words> commands{
      {"status"},          {"logs"},  {"stack", "desk"}, {"call", "desk", "edition"},
      {"restart", "desk"}, {"stop"},  {"timeline"},      {"scale", "clerk", "3"},
      {"dashboard"},       {"shell"}, {"resolve", "x"},  {"attach", "--", "true"}};
  std::list<Running> runs;
  for (const Words& command : commands) runs.push_back(user.start(Words{kRlrun} + command));
  for (std::size_t index = 0; Running & run : runs) {
    const std::string& name = commands[index++][0];
    const Outcome outcome = run.finish(30s);
    EXPECT_THAT(outcome.output, HasSubstr(text)) << name;
    // It may show what was logged.
    if (name != "logs") {
      EXPECT_EQ(outcome.status, 1) << name;
    }
  }
}

using Absence = Office;

TEST(NoCluster, EachCommandSaysSo) { expect_all_to_say(User(), "no running cluster"); }

TEST(NoCluster, LogsSaysThatThereIsNoLogAndWhichIsTheLatest) {
  const User user;
  EXPECT_THAT(user.run({kRlrun, "logs"}), ExitsWith(1, "no cluster has left a log in"));
  make_folders(user.folder / "home/logs/old.output");
  EXPECT_THAT(user.run({kRlrun, "logs", "--cluster=new"}),
              AllOf(ExitsWith(1, "'new' has left no log"), ExitsWith(1, "--cluster old")));
}

TEST_F(Absence, WithSeveralClustersEachCommandListsThem) {
  const Running second = start({"--name=annex", "--", desk_, "stay"});
  ASSERT_TRUE(second.says("ready"));
  expect_all_to_say(user_, "several clusters");
  EXPECT_THAT(rlrun({"logs"}), AllOf(ExitsWith(1, "annex"), ExitsWith(1, "office")));
}

TEST_F(Absence, WithAStoppedHeadEachCommandSaysSo) {
  const auto head = static_cast<int>(user_.status().at("head_pid").as_int64());
  kill(head, SIGSTOP);
  expect_all_to_say(user_, "its head is stopped");
  kill(head, SIGCONT);
}

TEST_F(Absence, WithAStaleRecordEachCommandSaysSo) {
  const std::string path = user_.folder / "home/clusters/office.json";
  const std::string record = read_file(path);
  close();
  replace_file(path, record);
  expect_all_to_say(user_, "no running cluster");
}

}  // namespace
}  // namespace rlrun::test
