// A forked child has a copy of its parent's links, and must leave them alone.
#include <sys/wait.h>

#include "actors/probe.hpp"

namespace rlrun::test {
namespace {

int status_of(pid_t child) {
  int status = -1;
  waitpid(child, &status, 0);
  return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

struct Forker {
  long add() { return ++total; }
  /// As after an exec that has failed, the child leaves the method too.
  int fork_and_leave(bool throws) {
    ++total;
    const pid_t child = fork();
    if (child != 0) return status_of(child);
    if (throws) throw std::runtime_error("no such tool");
    return 99;
  }
  long total = 0;
};
RLRUN_ACTOR(Forker, add, fork_and_leave);

TEST(Forks, C6_AChildThatLeavesAMethodEndsAndAnswersNothing) {
  const auto forker = spawn<Forker>({});
  EXPECT_EQ(forker.call<&Forker::fork_and_leave>(true).get(kPatience), 1);
  EXPECT_EQ(forker.call<&Forker::fork_and_leave>(false).get(kPatience), 0);
  for (long expected = 3; expected < 2000; ++expected) {
    ASSERT_EQ(forker.call<&Forker::add>().get(kPatience), expected);
  }
}

TEST(Forks, AChildDiesOfSigtermThoughItsParentListensForIt) {
  ASSERT_FALSE(session().stop_requested());
  const pid_t child = fork();
  if (child == 0) _exit(raise(SIGTERM));
  EXPECT_EQ(status_of(child), -1);
}

TEST(Forks, C6_AChildThatCallsGetsAnErrorAndItsParentGoesOn) {
  const auto probe = spawn<Probe>({});
  ASSERT_EQ(probe.call<&Probe::echo>(0).get(kPatience), 0);
  const pid_t child = fork();
  if (child == 0) {
    const std::string error = error_of<Error>([&] { probe.call<&Probe::echo>(-1).get(kPatience); });
    _exit(error.starts_with("a forked child cannot use rlrun") ? 0 : 1);
  }
  for (int number = 1; number < 2000; ++number) {
    ASSERT_EQ(probe.call<&Probe::echo>(number).get(kPatience), number);
  }
  EXPECT_EQ(status_of(child), 0);
}

}  // namespace
}  // namespace rlrun::test
