#include <mutex>

#include "actors/probe.hpp"
#include "base/os/files.hpp"

namespace rlrun::test {
namespace {

std::vector<int> incarnations_after_a_death(Restart strategy) {
  const auto group = spawn_group<Probe>(3, {.supervisor = supervise({.strategy = strategy})});
  get(group.call_all<&Probe::note>(0));
  EXPECT_THROW(group[1].call<&Probe::leave>(1).get(), Restarted);
  return {incarnation_of(group[0]), incarnation_of(group[1]), incarnation_of(group[2])};
}

TEST(Supervision, EachStrategyRestartsWhomItShould) {
  EXPECT_THAT(incarnations_after_a_death(Restart::one_for_one), ElementsAre(0, 1, 0));
  EXPECT_THAT(incarnations_after_a_death(Restart::one_for_all), ElementsAre(1, 1, 1));
  EXPECT_THAT(incarnations_after_a_death(Restart::rest_for_one), ElementsAre(0, 1, 1));
}

TEST(Supervision, S1_ARestartedActorKeepsItsNameRankAndArguments) {
  const std::string large(kMiB, 'w');
  const auto group = spawn_group<Probe>(2, {.name = "kept", .supervisor = supervise({})}, large);
  EXPECT_THAT(error_of<Restarted>([&] { group[1].call<&Probe::leave>(1).get(); }),
              HasSubstr("(restart 1 of 3)"));
  const auto found = find<Probe>("kept/1").value_or(Actor<Probe>());
  EXPECT_EQ(found.call<&Probe::whoami>().get().rank, 1);
  EXPECT_TRUE(found.call<&Probe::word>().get() == large);
}

TEST(Supervision, S1_AnActorMovesWhenItsNodeIsGone) {
  if (ran_in({.nodes = 2, .flags = {"--node-timeout", "2"}})) return;
  const auto probe = spawn<Probe>({.on = nodes()[1], .supervisor = supervise({}), .retry = true});
  const int pid = probe.call<&Probe::pid>().get();
  kill_node(1);
  EXPECT_TRUE(eventually([&] { return !is_running(pid); }));
  EXPECT_EQ(probe.call<&Probe::whoami>().get(kPatience).node.id, nodes()[0].id);
  EXPECT_EQ(nodes().size(), 1);
}

TEST(Supervision, S1_ABundleThatIsLostWithItsNodeIsPlacedAgain) {
  if (ran_in({.nodes = 3, .flags = {"--node-timeout", "2", "--num-gpus", "1"}})) return;
  const auto heads_gpu = spawn<Probe>({.resources = {.gpus = 1}, .on = nodes()[0]}).pinned();
  const auto group = reserve({.bundles = {{.gpus = 1}}});
  const auto probe = spawn<Probe>(
      {.resources = {.gpus = 1}, .on = group, .supervisor = supervise({}), .retry = true});
  const auto node_of_probe = [&] { return probe.call<&Probe::whoami>().get(kPatience).node.id; };
  const std::uint64_t first = node_of_probe();
  kill_node(nodes()[1].id == first ? 1 : 2);
  EXPECT_TRUE(eventually([&] { return node_of_probe() != first; }));
  EXPECT_EQ(node_of_probe(), nodes()[1].id);
  EXPECT_EQ(gpus_of(probe), "0");
}

TEST(Supervision, S2_SiblingsAreGoneBeforeACallerHearsOfADeath) {
  const auto group =
      spawn_group<Probe>(3, {.supervisor = supervise({.strategy = Restart::one_for_all})});
  const std::vector<int> pids = get(group.call_all<&Probe::pid>());
  EXPECT_THROW(group[0].call<&Probe::leave>(1).get(), Restarted);
  EXPECT_THAT(pids, testing::Each(testing::ResultOf(is_running, false)));
}

TEST(Supervision, S3_ASilentNodeIsDeclaredLost) {
  if (ran_in({.nodes = 2, .flags = {"--node-timeout", "2"}})) return;
  const auto probe = spawn<Probe>({.on = nodes()[1]});
  const int pid = probe.call<&Probe::pid>().get();
  const int daemon = daemon_pid(1);
  ::kill(daemon, SIGSTOP);
  EXPECT_THAT(error_of<ActorDied>([&] { probe.call<&Probe::hang>().get(kPatience); }),
              HasSubstr("silent for 2 s"));
  EXPECT_FALSE(is_running(pid));
  ::kill(daemon, SIGCONT);
  EXPECT_TRUE(eventually([&] { return !is_running(daemon) && nodes().size() == 2; }));
}

TEST(Supervision, S5_ADriversActorsEndWithIt) {
  if (ran_in({})) return;
  if (variable("IS_SECOND_DRIVER")) {
    return spawn<Probe>({.name = "orphan"}).call<&Probe::hang>().get();
  }
  Running other = start_driver("Supervision.S5_ADriversActorsEndWithIt");
  ASSERT_TRUE(eventually([] { return find<Probe>("orphan").has_value(); }));
  const auto orphan = find<Probe>("orphan").value_or(Actor<Probe>());
  other.signal(SIGKILL);
  EXPECT_THAT(error_of<ActorDied>([&] { orphan.call<&Probe::hang>().get(kPatience); }),
              HasSubstr("driver"));
}

TEST(Supervision, PastItsBudgetASupervisorEndsAllItsActors) {
  const auto group = spawn_group<Probe>(2, {.supervisor = supervise({.max_restarts = 1})});
  EXPECT_THROW(group[0].call<&Probe::leave>(1).get(), Restarted);
  EXPECT_THAT(error_of<ActorDied>([&] { group[0].call<&Probe::leave>(2).get(); }),
              HasSubstr("used all 1 restarts"));
  EXPECT_THAT(error_of<ActorDied>([&] { group[1].call<&Probe::hang>().get(); }),
              HasSubstr("exited with status 2"));
}

TEST(Supervision, ASpentSupervisorCountsAsOneDeathToItsParent) {
  const auto root = supervise({.strategy = Restart::one_for_all, .max_restarts = 1});
  const auto branch = supervise({.max_restarts = 1, .backoff = 0s, .parent = root});
  const auto uncle = spawn<Probe>({.supervisor = root});
  const auto pair = spawn_group<Probe>(2, {.supervisor = branch});
  const auto fail = [&] {
    return error_of<ActorDied>([&] { pair[0].call<&Probe::leave>(1).get(); });
  };
  const auto incarnations = [&] {
    return std::vector{incarnation_of(uncle), incarnation_of(pair[0]), incarnation_of(pair[1])};
  };
  EXPECT_THAT(incarnations(), ElementsAre(0, 0, 0));
  EXPECT_THAT(fail(), HasSubstr("(restart 1 of 1)"));
  EXPECT_THAT(incarnations(), ElementsAre(0, 1, 0));
  EXPECT_THAT(fail(), HasSubstr("used all 1 restarts (its parent's restart 1 of 1)"));
  EXPECT_THAT(incarnations(), ElementsAre(1, 2, 1));
  EXPECT_THAT(fail(), HasSubstr("(restart 1 of 1)"));
  EXPECT_THAT(fail(), HasSubstr("and that one's parent all 1"));
  EXPECT_THAT(error_of<ActorDied>([&] { incarnation_of(uncle); }),
              HasSubstr("was stopped because"));
}

TEST(Supervision, RestartCostsNothingAndNeedsNoSupervisor) {
  const auto gang = spawn_group<Probe>(
      2, {.supervisor = supervise({.strategy = Restart::one_for_all, .max_restarts = 0})});
  const auto lone = spawn<Probe>({});
  for (const Actor<Probe>& actor : {gang[0], lone}) {
    std::ignore = gang.pinned();
    const int pid = actor.call<&Probe::pid>().get();
    actor.restart().get(kPatience);
    EXPECT_FALSE(is_running(pid));
    EXPECT_EQ(incarnation_of(actor), 1);
  }
  EXPECT_EQ(incarnation_of(gang[1]), 1);
  lone.kill();
  EXPECT_THROW(lone.restart().get(kPatience), ActorDied);
}

TEST(Supervision, S5_ADetachedActorOutlivesItsDriverAndIsStillSupervised) {
  if (ran_in({})) return;
  if (variable("IS_SECOND_DRIVER")) {
    std::ignore = spawn<Probe>({.name = "tied"}).pinned();
    std::ignore = spawn<Probe>({.name = "free", .supervisor = supervise({}), .detached = true},
                               std::string(kMiB, 'w'));
    return;
  }
  EXPECT_THAT(start_driver("Supervision.S5_ADetached*").finish(), ExitsWith(0));
  EXPECT_FALSE(find<Probe>("tied").has_value());
  const auto probe = find<Probe>("free").value_or(Actor<Probe>());
  EXPECT_THROW(probe.call<&Probe::leave>(1).get(), Restarted);
  EXPECT_EQ(probe.call<&Probe::word>().get(kPatience).size(), kMiB);
  probe.kill();
  EXPECT_TRUE(eventually([] { return stored_bytes(nodes()[0]) == 0; }));
}

int make_helpers_and_crash_once() {
  const auto helpers =
      spawn_group<Probe>(2, {.name = "helper"}, std::to_string(self().incarnation));
  if (self().incarnation == 0) std::raise(SIGKILL);
  return std::stoi(helpers[1].call<&Probe::word>().get());
}
RLRUN_TASK(make_helpers_and_crash_once);

TEST(Supervision, ARetriedTaskReplacesTheNamedActorsThatItHadMade) {
  EXPECT_EQ(task<&make_helpers_and_crash_once>().get(kPatience), 1);
  EXPECT_THAT(error_of<RemoteError>([] { task<&make_helpers_and_crash_once>().get(kPatience); }),
              HasSubstr("exists already"));
}

TEST(Supervision, APinnedHandleNeverReachesALaterIncarnation) {
  const auto probe = spawn<Probe>({.supervisor = supervise({}), .retry = true});
  const auto pinned = probe.pinned();
  EXPECT_THROW(pinned.call<&Probe::leave>(1).get(), Restarted);
  EXPECT_EQ(incarnation_of(probe), 1);
  EXPECT_THROW(pinned.call<&Probe::echo>(1).get(), Restarted);
}

TEST(Supervision, KillIsFinalEvenUnderASupervisor) {
  const auto probe = spawn<Probe>({.name = "doomed", .supervisor = supervise({}), .retry = true});
  probe.kill();
  EXPECT_EQ(error_of<ActorDied>([&] { probe.call<&Probe::echo>(1).get(); }),
            "doomed was killed by kill()");
  EXPECT_FALSE(find<Probe>("doomed").has_value());
}

TEST(Supervision, KilledActorsAreForgottenInTimeButACauseOfDeathIsKept) {
  const auto crashed = spawn<Probe>({.name = "crashed"});
  EXPECT_THROW(crashed.call<&Probe::leave>(7).get(), ActorDied);
  std::vector<Actor<Probe>> killed;
  while (killed.size() < 150) {
    const auto& probe = killed.emplace_back(spawn<Probe>({}));
    probe.call<&Probe::echo>(1).get();
    probe.kill();
  }
  const auto error_from = [](const Actor<Probe>& probe) {
    return error_of<ActorDied>([&] { probe.call<&Probe::echo>(1).get(); });
  };
  // Only a new submitter asks the head, so this shows that both have let go.
  EXPECT_THAT(error_from(killed.front()), HasSubstr("is gone: it was killed"));
  EXPECT_THAT(error_from(killed.back()), HasSubstr("was killed by kill()"));
  EXPECT_THAT(error_from(crashed), HasSubstr("status 7"));
}

TEST(Supervision, EventsAndLogsTellTheStory) {
  const Scratch folder;
  const auto events = channel<std::string>({.capacity = 1000});
  session().log_to(folder.path());
  session().on_event([events](const Event& event) {
    if (event.actor == "told/0") events.send(event.kind + ": " + event.text);
  });
  const auto probe = spawn_group<Probe>(1, {.name = "told", .supervisor = supervise({})})[0];
  EXPECT_THROW(probe.call<&Probe::crash>(SIGKILL, "farewell").get(), Restarted);
  EXPECT_THAT(events.receive(kPatience), testing::Optional(HasSubstr("start: incarnation 0")));
  EXPECT_THAT(events.receive(kPatience),
              testing::Optional(AllOf(HasSubstr("death: "), HasSubstr("SIGKILL"))));
  EXPECT_THAT(events.receive(kPatience), testing::Optional(HasSubstr("restart: incarnation 1")));
  EXPECT_THAT(read_file(folder / "told-0.log"), HasSubstr("\nfarewell\nrlrun: told/0 on "));
}

}  // namespace
}  // namespace rlrun::test
