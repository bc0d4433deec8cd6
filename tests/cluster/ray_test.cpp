// `--with-ray`, with the real Ray.
#include <set>

#include "base/os/files.hpp"
#include "base/text.hpp"
#include "cluster/bed.hpp"

namespace rlrun::test {
namespace {

using WithRay = Bed;

TEST_F(WithRay, TwoJobsShareNodesAndEachHasItsAllocationAndItsProgramsStatus) {
  const std::string launch = fmt::format("exec rlrun --symmetric --with-ray -- {} " SOURCE_DIR
                                         "/tests/programs/on_ray.py ",
                                         in_cache("ray/bin/python"));
  const std::string shape = "--nodes=2 --nodelist=node[1-2] --mem=4000 ";
  const std::string first = submit(launch + "a b 0", shape + "--cpus-per-task=1 --gpus-per-node=1");
  const std::string second =
      submit(launch + "b a 7", shape + "--cpus-per-task=2 --gpus-per-node=2");
  EXPECT_THAT(finish(second), ExitsWith(7, "2 nodes, 4 CPUs, 4 GPUs"));
  ASSERT_THAT(finish(first), AllOf(ExitsWith(0, "2 nodes, 2 CPUs, 2 GPUs"),
                                   ExitsWith(0, "the lost node is back")));
  const std::string gpus = read_file(user_.folder / "a") + read_file(user_.folder / "b");
  const auto lines = split_lines(gpus);
  EXPECT_THAT(std::set(lines.begin(), lines.end()), testing::SizeIs(6)) << gpus;
  expect_nothing_left();
}

}  // namespace
}  // namespace rlrun::test
