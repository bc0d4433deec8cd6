#include "runtime/logs/cluster_log.hpp"

#include "base/os/files.hpp"
#include "support/basics.hpp"

namespace rlrun::test {
namespace {

/// The texts of all lines that `query` takes. It then points past them.
std::vector<std::string> read_on(const Scratch& folder, logs::Query& query) {
  std::vector<std::string> texts;
  for (bool more = true; more;) {
    const logs::Part part = logs::read(folder.path(), query);
    for (const logs::Line& line : logs::lines_in(part.lines)) texts.emplace_back(line.text);
    query.from = part.next;
    more = part.more;
  }
  return texts;
}

TEST(ClusterLog, OldFilesAreRotatedAwayAndAReaderThatKeepsUpMissesNothing) {
  const Scratch folder;
  logs::Query follower;
  for (int number = 0; number < 200; ++number) {
    logs::Writer(folder.path(), "", {.file_bytes = 200, .files = 3})
        .add({"a", "n", {}, std::to_string(number)});
    ASSERT_THAT(read_on(folder, follower), ElementsAre(std::to_string(number)));
  }
  EXPECT_EQ(std::ranges::distance(std::filesystem::directory_iterator(folder.path())), 3);
  logs::Query late;
  EXPECT_THAT(read_on(folder, late),
              AllOf(testing::SizeIs(testing::Lt(20)), testing::Contains("199")));
}

TEST(ClusterLog, OneOfFormat1WithATornLineIsReadAndContinued) {
  const Scratch folder;
  folder.write("000000000000000.log",
               "2026-01-02T03:04:05.006Z\trollout/0\tnode1\tout\twith\ta tab\n"
               "2026-01-02T03:04:05.007Z\ttrainer/0\tnode2\terr\tanother's\n"
               "2026-01-02T03:04:05.008Z\trollout/0\tnode1\tevent\ttor");
  logs::Writer(folder.path(), "7").add({"rollout/1", "node1", {}, "two\nlines"});
  logs::Query query{.patterns = {"rollout"}};
  EXPECT_THAT(read_on(folder, query), ElementsAre("with\ta tab", "two", "lines"));
  EXPECT_EQ(logs::job_of(folder.path()), "7");
}

}  // namespace
}  // namespace rlrun::test
