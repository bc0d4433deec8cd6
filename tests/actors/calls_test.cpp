#include <numeric>

#include "actors/probe.hpp"
#include "base/os/files.hpp"

namespace rlrun::test {
namespace {

TEST(Calls, C1_OneCallersCallsStartInOrder) {
  const auto probe = spawn<Probe>({.on = nodes().back()});
  std::vector<int> numbers(20'000);
  std::iota(numbers.begin(), numbers.end(), 0);
  for (const int number : numbers) probe.call<&Probe::note>(number);
  EXPECT_EQ(probe.call<&Probe::notes>().get(), numbers);
}

TEST(Calls, C1_ACallThatWaitsForAnArgumentHoldsBackLaterOnes) {
  const auto gate = channel<int>({});
  const auto probe = spawn<Probe>({});
  probe.call<&Probe::note>(spawn<Probe>({}).call<&Probe::when_released>(gate));
  const auto later = probe.call<&Probe::note>(2);
  EXPECT_THAT(error_of<Timeout>([&] { later.get(200ms); }), HasSubstr("waits for an argument"));
  gate.send(1);
  EXPECT_THAT(probe.call<&Probe::notes>().get(), ElementsAre(1, 2));
}

TEST(Calls, C2_AnExceptionNamesTheActorTheNodeAndTheCause) {
  const auto probe = spawn<Probe>({.name = "thrower", .on = nodes().back()});
  EXPECT_EQ(error_of<RemoteError>([&] { probe.call<&Probe::reject>("no").get(); }),
            "Probe::reject in thrower on " + nodes().back().hostname + " threw: no");
  EXPECT_EQ(probe.call<&Probe::echo>(1).get(), 1);
}

TEST(Calls, O4_ALostObjectKeepsItsClassThroughAMethod) {
  EXPECT_THAT(error_of<ObjectLost>([] { spawn<Probe>({}).call<&Probe::lose_an_object>().get(); }),
              HasSubstr("its node is gone"));
}

TEST(Calls, C2_ASignalComesWithTheLastLinesOfStderr) {
  const auto probe = spawn<Probe>({.name = "crasher", .on = nodes().back()});
  EXPECT_THAT(
      error_of<ActorDied>([&] { probe.call<&Probe::crash>(SIGSEGV, "first\nout of luck").get(); }),
      AllOf(HasSubstr("crasher on " + nodes().back().hostname + " died of SIGSEGV"),
            HasSubstr("first\n    out of luck")));
  EXPECT_THROW(probe.call<&Probe::echo>(1).get(), ActorDied);
}

TEST(Calls, C2_AnExitAndAFailedConstructorAreToldApart) {
  EXPECT_THAT(error_of<ActorDied>([] { spawn<Probe>({}).call<&Probe::leave>(7).get(); }),
              HasSubstr("exited with status 7"));
  EXPECT_THAT(error_of<ActorDied>([] { spawn<Probe>({}, "refuse").call<&Probe::pid>().get(); }),
              HasSubstr("failed in its constructor: no such model"));
}

TEST(Calls, C2_AnswersGivenBeforeADeathArrive) {
  const auto probe = spawn<Probe>({.on = nodes().back()});
  std::vector<Ref<int>> before(100);
  for (auto& answer : before) answer = probe.call<&Probe::echo>(5);
  EXPECT_THROW(probe.call<&Probe::leave>(0).get(), ActorDied);
  EXPECT_THAT(get(before), testing::Each(5));
}

TEST(Calls, C3_ACallRunsAtMostOnceWithoutRetry) {
  const Scratch folder;
  const auto probe = spawn<Probe>({.supervisor = supervise({})});
  EXPECT_THROW(probe.call<&Probe::crash_until>(1, folder / "runs").get(), Restarted);
  EXPECT_EQ(incarnation_of(probe), 1);
  EXPECT_EQ(read_file(folder / "runs"), "x");
}

TEST(Calls, C3_WithRetryUnansweredCallsAreSentAgainInOrder) {
  const Scratch folder;
  const auto probe = spawn<Probe>({.supervisor = supervise({}), .retry = true});
  const auto first = probe.call<&Probe::crash_until>(2, folder / "runs");
  for (const int number : {1, 2, 3}) probe.call<&Probe::note>(number);
  first.get();
  EXPECT_EQ(read_file(folder / "runs"), "xxx");
  EXPECT_THAT(probe.call<&Probe::notes>().get(), ElementsAre(1, 2, 3));
}

TEST(Calls, C3_ACallThatWasRunningAtThreeDeathsFailsForGood) {
  const auto probe =
      spawn<Probe>({.supervisor = supervise({.max_restarts = 10, .backoff = 1ms}), .retry = true});
  const auto poison = probe.call<&Probe::leave>(3);
  const auto innocent = probe.call<&Probe::echo>(1);
  EXPECT_THAT(error_of<ActorDied>([&] { poison.get(); }), HasSubstr("running at 3 deaths"));
  EXPECT_EQ(innocent.get(), 1);
  EXPECT_EQ(incarnation_of(probe), 3);
}

TEST(Calls, AFailedArgumentFailsAWholeChainWithItsOwnError) {
  const auto probe = spawn<Probe>({});
  Ref<int> link = probe.call<&Probe::reject>("root cause");
  for (int i = 0; i < 50'000; ++i) link = probe.call<&Probe::echo>(link);
  EXPECT_THAT(error_of<RemoteError>([&] { link.get(); }), HasSubstr("root cause"));
}

TEST(Calls, GetThrowsTheFirstFailureWithoutWaitingForTheRest) {
  const std::vector results{spawn<Probe>({}).call<&Probe::when_released>(channel<int>({})),
                            spawn<Probe>({}).call<&Probe::reject>("rank 1")};
  EXPECT_THAT(error_of<RemoteError>([&] { get(results, kPatience); }), HasSubstr("rank 1"));
}

TEST(Calls, WaitReturnsWhatIsReadyWhenTimeRunsOut) {
  const std::vector refs{spawn<Probe>({}).call<&Probe::when_released>(channel<int>({})), put(1),
                         put(2)};
  EXPECT_THAT(wait(refs, 1).ready, ElementsAre(refs[1]));
  const auto [ready, pending] = wait(refs, 3, 20ms);
  EXPECT_THAT(ready, ElementsAre(refs[1], refs[2]));
  EXPECT_THAT(pending, ElementsAre(refs[0]));
  EXPECT_THAT(error_of<Error>([&] { std::ignore = wait(refs, 4); }), HasSubstr("4 of 3"));
}

TEST(Calls, ThreadsMayShareAHandle) {
  const auto probe = spawn<Probe>({.on = nodes().back()});
  std::vector<std::jthread> threads(4);
  for (auto& thread : threads) {
    thread = std::jthread([&] {
      for (int i = 0; i < 2000; ++i) ASSERT_EQ(probe.call<&Probe::echo>(i).get(kPatience), i);
    });
  }
}

TEST(Calls, ACallLeavesThoughItsCallerNeverWaits) {
  const Scratch folder;
  spawn<Probe>({.on = nodes().back()}).call<&Probe::crash_until>(0, folder / "ran");
  EXPECT_TRUE(eventually([&] { return std::filesystem::exists(folder / "ran"); }));
}

TEST(Calls, MisuseIsExplained) {
  struct Stranger {};
  const auto probe = spawn<Probe>({.name = "taken"});
  EXPECT_THAT(error_of<Error>([&] { probe.call<&Probe::unlisted>(); }),
              AllOf(HasSubstr("unlisted"), HasSubstr("RLRUN_ACTOR(Probe, ...)")));
  EXPECT_THAT(error_of<Error>([] { spawn<Stranger>({}); }), HasSubstr("not an actor class"));
  EXPECT_THAT(error_of<Error>([] { spawn<Probe>({.name = "taken"}); }),
              HasSubstr("'taken' exists already"));
  EXPECT_THAT(error_of<Error>([] { spawn<Probe>({.name = "a\nb"}); }),
              HasSubstr("control character"));
  EXPECT_THAT(error_of<Error>([] { Actor<Probe>().call<&Probe::pid>(); }), HasSubstr("empty"));
  EXPECT_THAT(error_of<Error>([] { Ref<int>().get(); }), HasSubstr("empty"));
  EXPECT_THAT(error_of<Error>([] { std::ignore = init(0, nullptr); }), HasSubstr("twice"));
  probe.kill();
  EXPECT_EQ(spawn<Probe>({.name = "taken"}, "again").call<&Probe::word>().get(), "again");
}

struct Impostor {
  [[nodiscard]] std::string echo(const std::string& text) const { return text + suffix; }
  std::string suffix;
};
RLRUN_ACTOR(Impostor, echo);

TEST(Calls, AMethodWhoseSignatureDiffersFailsWithBoth) {
  spawn<Probe>({.name = "original"});
  const auto handle = find<Impostor>("original").value_or(Actor<Impostor>());
  EXPECT_THAT(error_of<Error>([&] { handle.call<&Impostor::echo>("x").get(); }),
              AllOf(HasSubstr("basic_string"), HasSubstr("int (int) in original")));
}

TEST(Calls, ARefMayStandForAConstructorsArgument) {
  const auto word = spawn<Probe>({}, "passed on").call<&Probe::word>();
  EXPECT_EQ(spawn<Probe>({}, word).call<&Probe::word>().get(), "passed on");
}

TEST(Calls, C1_WithConcurrencyCallsOverlap) {
  const auto gate = channel<int>({});
  const auto probe = spawn<Probe>({.concurrency = 2});
  const auto blocked = probe.call<&Probe::when_released>(gate);
  EXPECT_EQ(probe.call<&Probe::echo>(1).get(kPatience), 1);
  // On the other thread than `blocked`, whichever that is. Children would inherit its mask.
  EXPECT_THAT(probe.call<&Probe::read>("/proc/thread-self/status").get(),
              HasSubstr("SigBlk:\t0000000000000000"));
  gate.send(2);
  EXPECT_EQ(blocked.get(), 2);
  EXPECT_THAT(error_of<Error>([] { spawn<Probe>({.concurrency = 0}); }), HasSubstr("not 0"));
}

TEST(Calls, ACancelledCallNeverStartsOrIsAskedToStop) {
  const auto progress = channel<int>({});
  const auto probe = spawn<Probe>({.on = nodes().back()});
  const auto finished = probe.call<&Probe::echo>(7);
  const auto running = probe.call<&Probe::until_cancelled>(progress);
  const auto queued = probe.call<&Probe::echo>(1);
  const auto dependent = probe.call<&Probe::note>(queued);
  probe.call<&Probe::note>(2).cancel();
  EXPECT_EQ(progress.receive(kPatience), 0);
  EXPECT_EQ(finished.get(), 7);

  finished.cancel();
  queued.cancel();
  running.cancel();
  EXPECT_EQ(progress.receive(kPatience), 1);
  EXPECT_EQ(finished.get(), 7);
  EXPECT_THAT(error_of<Cancelled>([&] { running.get(); }), HasSubstr("until_cancelled"));
  EXPECT_THAT(error_of<Cancelled>([&] { dependent.get(); }), HasSubstr("Probe::echo"));
  EXPECT_THAT(probe.call<&Probe::notes>().get(), IsEmpty());
}

TEST(Calls, CancellingACallThatIsAlreadyAtItsActorKeepsItFromStarting) {
  const auto gate = channel<int>({});
  const auto probe = spawn<Probe>({}).pinned();
  probe.call<&Probe::when_released>(gate);
  probe.call<&Probe::note>(1).cancel();
  gate.send(0);
  EXPECT_THAT(probe.call<&Probe::notes>().get(), IsEmpty());
}

TEST(Calls, CancellingACallThatWaitsForAnArgumentFreesThoseBehindIt) {
  const auto probe = spawn<Probe>({});
  const auto stuck =
      probe.call<&Probe::note>(spawn<Probe>({}).call<&Probe::when_released>(channel<int>({})));
  const auto behind = probe.call<&Probe::echo>(spawn<Probe>({}).call<&Probe::echo>(3));
  stuck.cancel();
  EXPECT_EQ(behind.get(kPatience), 3);
}

}  // namespace
}  // namespace rlrun::test
