#include "actors/probe.hpp"
#include "base/files.hpp"

namespace rlrun::test {
namespace {

int twice(int number) { return 2 * number; }
RLRUN_TASK(twice);

int fail_once(const std::string& file, bool by_dying) {
  std::ofstream(file, std::ios::app) << 'x';
  if (read_file(file) != "x") return 42;
  if (by_dying) std::raise(SIGKILL);
  throw std::runtime_error("bad luck");
}
RLRUN_TASK(fail_once);

TEST(Tasks, ResultsFeedFurtherTasks) {
  std::vector<Ref<int>> results(500);
  for (int i = 0; i < 500; ++i) results[i] = task<&twice>(task<&twice>(i));
  for (int i = 0; i < 500; ++i) ASSERT_EQ(results[i].get(), 4 * i);
}

TEST(Tasks, AreTriedAgainAfterADeathButNotAfterAnException) {
  const Scratch folder;
  EXPECT_EQ(task<&fail_once>(folder / "a", true).get(), 42);
  EXPECT_THAT(
      error_of<ActorDied>([&] { task<&fail_once>({.retries = 0}, folder / "b", true).get(); }),
      HasSubstr("SIGKILL"));
  EXPECT_THAT(error_of<RemoteError>([&] { task<&fail_once>(folder / "c", false).get(); }),
              HasSubstr("bad luck"));
}

TEST(Tasks, AnIdleWorkerGivesItsCpusBack) {
  if (ran_in({.flags = {"--num-cpus", "1"}})) return;
  EXPECT_EQ(task<&twice>(1).get(), 2);
  EXPECT_EQ(spawn<Probe>({.resources = {.cpus = 1}}).call<&Probe::echo>(1).get(kPatience), 1);
}

}  // namespace
}  // namespace rlrun::test
