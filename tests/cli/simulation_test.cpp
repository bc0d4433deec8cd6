// Runs tests/simulation.
#include "base/text.hpp"
#include "support/running.hpp"

namespace rlrun::test {
namespace {

Outcome simulate(const Words& arguments) {
  return User().run(Words{test_program("simulate")} + arguments);
}

TEST(Simulation, AThousandSeedsKeepEveryGuarantee) {
  EXPECT_THAT(simulate({"--count", "1000"}), ExitsWith(0, "1000 of 1000 seeds passed"));
}

TEST(Simulation, S2_ARenewalThatHasAlreadyExpiredStillFences) {
  EXPECT_THAT(simulate({"--seed", "43730"}), ExitsWith(0, "1 of 1 seeds passed"));
}

TEST(Simulation, TwoThousandNodesWithFortyThousandActors) {
  EXPECT_THAT(simulate({"--nodes", "2000"}), ExitsWith(0, "1 of 1 seeds passed"));
}

TEST(Simulation, CallsThatPassObjectsOnOneNodeLeaveTheHeadAlone) {
  const Outcome outcome = simulate({"--object-calls", "2000"});
  ASSERT_THAT(outcome, ExitsWith(0, "reached the head"));
  EXPECT_LT(std::stoi(outcome.output), 20);
}

TEST(Simulation, ItCatchesWorkersThatAreNotFenced) {
  EXPECT_THAT(simulate({"--count", "100", "--plant", "no-fencing"}), ExitsWith(1, "S2: "));
}

TEST(Simulation, ItCatchesAcknowledgingBeforeTheJournal) {
  EXPECT_THAT(simulate({"--count", "100", "--plant", "early-acknowledgement"}),
              ExitsWith(1, "S4: "));
}

TEST(Simulation, AFailingSeedPrintsTheCommandThatReplaysIt) {
  const Words lines = split(simulate({"--count", "100", "--plant", "no-fencing"}).output, '\n');
  const Words command = split(lines.at(1).substr(lines.at(1).find(": ") + 2), ' ');
  const Outcome replay = User().run(command);
  EXPECT_THAT(replay, ExitsWith(1, "\n" + lines[0] + "\n"));
  EXPECT_TRUE(replay.output == User().run(command).output);
}

}  // namespace
}  // namespace rlrun::test
