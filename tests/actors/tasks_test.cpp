#include "actors/probe.hpp"
#include "base/os/files.hpp"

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

int fibonacci(int n) {
  return n < 2 ? n : task<&fibonacci>(n - 1).get() + task<&fibonacci>(n - 2).get();
}
RLRUN_TASK(fibonacci);

TEST(Tasks, NestedOnesCannotStarveEvenOnOneCpu) {
  if (ran_in({.flags = {"--num-cpus", "1"}})) return;
  std::vector<Ref<int>> results(20);
  for (auto& result : results) result = task<&fibonacci>(4);
  EXPECT_THAT(get(results, kPatience), testing::Each(3));
}

Self whereabouts(const std::vector<char>& /*large*/, int deaths) {
  if (self().incarnation < deaths) std::raise(SIGKILL);
  return self();
}
RLRUN_TASK(whereabouts);

std::vector<char> make_large() { return std::vector<char>(4 * kMiB); }
RLRUN_TASK(make_large);

TEST(Tasks, GoToTheNodeThatHasTheirLargeArguments) {
  if (ran_in({.nodes = 3, .flags = {"--num-cpus", "8"}})) return;
  for (const Node& node : nodes()) {
    EXPECT_EQ(task<&whereabouts>(task<&make_large>({.on = node}), 0).get().node.id, node.id);
  }
}

TEST(Tasks, AnIncarnationIsAnAttempt) {
  EXPECT_EQ(task<&whereabouts>(std::vector<char>(), 2).get().incarnation, 2);
  EXPECT_EQ(task<&whereabouts>(std::vector<char>(), 0).get().incarnation, 0);
}

std::string slow_getenv(const std::string& name) {
  std::this_thread::sleep_for(10ms);
  return variable(name).value_or("");
}
RLRUN_TASK(slow_getenv);

TEST(Tasks, AnEndlessQueueStarvesNeitherAGroupNorOtherTasks) {
  if (ran_in({.flags = {"--num-cpus", "2"}})) return;
  std::vector<Ref<std::string>> queue(100'000);
  for (auto& result : queue) result = task<&slow_getenv>("MODE");
  EXPECT_EQ(queue[20].get(), "");
  EXPECT_EQ(task<&slow_getenv>({.env = {{"MODE", "eval"}}}, "MODE").get(kPatience), "eval");
  reserve({.bundles = {{.cpus = 2}}}).wait(kPatience);
  queue.push_back(task<&slow_getenv>("MODE"));
  for (std::size_t i = 0; i + 1 < queue.size(); ++i) queue[i].cancel();
  EXPECT_EQ(queue.back().get(kPatience), "");
}

TEST(Tasks, AnIdleWorkerGivesItsCpusBack) {
  if (ran_in({.flags = {"--num-cpus", "1"}})) return;
  EXPECT_EQ(task<&twice>(1).get(), 2);
  EXPECT_EQ(spawn<Probe>({.resources = {.cpus = 1}}).call<&Probe::echo>(1).get(kPatience), 1);
}

}  // namespace
}  // namespace rlrun::test
