#include "runtime/node/workers/line_buffer.hpp"
#include "support/basics.hpp"

namespace rlrun::test {
namespace {

TEST(LineBuffer, OnlyWholeLinesComeOutAndTheLastFewAreKept) {
  node::LineBuffer lines;
  EXPECT_EQ(lines.add("1\n2"), "1\n");
  EXPECT_EQ(lines.add("2\n3\n4\n5\n6\n7"), "22\n3\n4\n5\n6\n");
  EXPECT_EQ(lines.finish(), "7\n");
  EXPECT_EQ(lines.last(), "3\n4\n5\n6\n7\n");
}

TEST(LineBuffer, AnEndlessLineIsBroken) {
  node::LineBuffer lines;
  EXPECT_EQ(lines.add(std::string(64 * kKiB, 'x')).size(), 64 * kKiB + 1);
  EXPECT_LE(lines.last().size(), 2 * kKiB);
}

}  // namespace
}  // namespace rlrun::test
