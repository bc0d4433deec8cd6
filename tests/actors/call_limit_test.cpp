#include "actors/probe.hpp"

namespace rlrun::test {
namespace {

TEST(CallLimit, ACallThatObeysCostsNoRestart) {
  const auto probe = spawn<Probe>({.call_limit = 500ms});
  const auto progress = channel<int>({.capacity = 2});
  EXPECT_THAT(
      error_of<Overdue>([&] { probe.call<&Probe::until_cancelled>(progress).get(kPatience); }),
      AllOf(HasSubstr("Probe::until_cancelled in "), HasSubstr("call_limit of 0.5 s")));
  EXPECT_EQ(incarnation_of(probe), 0);
}

TEST(CallLimit, ACallThatGoesOnIsKilledAndTheNextOneWaits) {
  const auto probe = spawn<Probe>({.call_limit = 500ms});
  EXPECT_THROW(probe.call<&Probe::hang>().get(kPatience), Overdue);
  EXPECT_EQ(incarnation_of(probe), 1);
}

TEST(CallLimit, ItRunsFromTheCallsStart) {
  const auto probe = spawn<Probe>(
      {.supervisor = supervise({.max_restarts = 0}), .retry = true, .call_limit = 500ms});
  const auto first = probe.call<&Probe::hang>();
  EXPECT_EQ(probe.call<&Probe::echo>(5).get(kPatience), 5);
  EXPECT_THROW(first.get(), Overdue);
}

int hang_if(bool hangs, const std::string& marks) {
  std::ofstream(marks, std::ios::app) << 'x';
  if (hangs) std::this_thread::sleep_for(1h);
  return 1;
}
RLRUN_TASK(hang_if);

TEST(CallLimit, AnOverdueTaskIsNotTriedAgain) {
  const Scratch folder;
  const TaskOptions limited{
      .resources = {.cpus = nodes()[0].resources.cpus}, .on = nodes()[0], .call_limit = 500ms};
  EXPECT_THROW(task<&hang_if>(limited, true, folder / "marks").get(kPatience), Overdue);
  EXPECT_EQ(task<&hang_if>(limited, false, folder / "other").get(kPatience), 1);
  EXPECT_EQ(read_file(folder / "marks"), "x");
}

TEST(CallLimit, ItMustBeAboveZero) {
  EXPECT_THAT(error_of<Error>([] { spawn<Probe>({.call_limit = 0s}); }), HasSubstr("above zero"));
}

}  // namespace
}  // namespace rlrun::test
