// Runs that meet in one folder, on a file system whose locks do not keep them apart.
#include <csignal>

#include "support/training.hpp"

namespace rlrun::test {
namespace {

constexpr const char* kNoLocks = BUILD_DIR "/tests/libno_flock.so";
const Words kEndlessRun = kTrain + kShortRun + set({"max_steps=999999", "output_dir=out"});

class WithoutLocks : public testing::Test {
 protected:
  WithoutLocks() { user_.environment["LD_PRELOAD"] = kNoLocks; }

  Running start_endless_run() { return user_.start(kEndlessRun); }

  User user_;
  TrainingRun run_{user_.folder / "out"};
};

TEST_F(WithoutLocks, R8_ASecondRunIsRefusedUntilTheFirstHasBeenKilled) {
  Running first = start_endless_run();
  ASSERT_TRUE(run_.reaches_step(1));
  EXPECT_THAT(start_endless_run().finish(), ExitsWith(1, "another run is writing to"));
  first.signal(SIGKILL);
  ASSERT_THAT(first.finish(), ExitsWith(128 + SIGKILL));

  const auto last = run_.steps().back();
  Running third = start_endless_run();
  ASSERT_TRUE(run_.reaches_step(last + 1));
  third.signal(SIGTERM);
  EXPECT_THAT(third.finish(), ExitsWith(0));
  EXPECT_FALSE(exists(run_ / ".rlrun-lease"));
}

TEST_F(WithoutLocks, R8_ARunThatHasLocksAndOneThatHasNoneKeepEachOtherOut) {
  for (const auto& [first, second] : {std::pair{kNoLocks, ""}, {"", kNoLocks}}) {
    std::filesystem::remove_all(user_.folder / "out");
    user_.environment["LD_PRELOAD"] = first;
    Running holder = start_endless_run();
    ASSERT_TRUE(run_.reaches_step(1));
    user_.environment["LD_PRELOAD"] = second;
    EXPECT_THAT(start_endless_run().finish(), ExitsWith(1, "another run is writing to"));
    holder.signal(SIGTERM);
    ASSERT_THAT(holder.finish(), ExitsWith(0));
  }
}

TEST_F(WithoutLocks, R8_ALockThatAnotherHostDoesNotSeeIsNotEnough) {
  user_.environment.erase("LD_PRELOAD");
  const Running first = start_endless_run();
  ASSERT_TRUE(run_.reaches_step(1));
  // The second run then locks another file, as it would on a mount with `localflock`.
  remove(run_ / ".lock");
  const Words elsewhere{
      "unshare", "--map-root-user", "--uts", "sh", "-c", R"(hostname far && exec "$@")", "sh"};
  EXPECT_THAT(user_.run(elsewhere + kEndlessRun), ExitsWith(1, "another run is writing to"));
}

TEST_F(WithoutLocks, R8_OfTwoRunsThatStartTogetherOneTrains) {
  Running first = start_endless_run();
  Running second = start_endless_run();
  const auto is_refused = [](const Running& running) {
    return running.output().find("another run is writing to") != std::string::npos;
  };
  ASSERT_TRUE(eventually([&] { return is_refused(first) || is_refused(second); }));
  ASSERT_TRUE(run_.reaches_step(3));
  EXPECT_NE(is_refused(first), is_refused(second));
}

TEST_F(WithoutLocks, R8_ARunThatHasLostItsLeaseEnds) {
  Running first = start_endless_run();
  ASSERT_TRUE(run_.reaches_step(1));
  first.signal(SIGSTOP);
  const Running second = start_endless_run();
  ASSERT_TRUE(second.says("Resuming"));
  first.signal(SIGCONT);
  EXPECT_THAT(first.finish(), ExitsWith(1, "another run has taken"));
}

TEST_F(WithoutLocks, ALaterAttemptOfTheJobTakesOver) {
  user_.environment["SLURM_JOB_ID"] = "7";
  Running first = start_endless_run();
  ASSERT_TRUE(run_.reaches_step(1));
  user_.environment["SLURM_RESTART_COUNT"] = "1";
  const Running second = start_endless_run();
  EXPECT_THAT(first.finish(), ExitsWith(1, "a later attempt"));
  EXPECT_TRUE(second.says("Resuming"));
}

}  // namespace
}  // namespace rlrun::test
