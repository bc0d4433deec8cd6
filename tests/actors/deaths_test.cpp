// What is said of a death, and what ends with it.
#include "actors/probe.hpp"
#include "base/process/captured.hpp"

namespace rlrun::test {
namespace {

// NOLINTBEGIN(readability-convert-member-functions-to-static, concurrency-mt-unsafe)
class Mortal {
 public:
  void say(const std::string& line) const { std::fputs(line.c_str(), stderr); }
  void segfault() const {
    std::signal(SIGSEGV, SIG_DFL);  // A sanitizer would catch it.
    std::raise(SIGSEGV);
  }
  void reject() const { throw std::runtime_error("bad batch"); }
  void leave() const { _exit(7); }
  /// As the kernel would: it counts the kill in `vmstat`, and sends SIGKILL.
  void run_out_of_memory(const std::string& vmstat) const {
    std::ofstream(vmstat) << "pgfault 5\noom_kill 4\n";
    std::raise(SIGKILL);
  }
  /// Returns its own id, and those of a child, and of a grandchild that has left its session.
  [[nodiscard]] std::vector<int> start_family() {
    return {getpid(), child_.emplace(Child::spawn({{"sleep", "600"}})).pid(),
            std::stoi(output_of({"sh", "-c", "setsid sleep 600 >/dev/null 2>&1 & echo $!"}))};
  }
  [[nodiscard]] bool sees_any_of(const std::vector<int>& pids) const {
    return std::ranges::any_of(pids, is_running);
  }

 private:
  std::optional<Child> child_;
};
// NOLINTEND(readability-convert-member-functions-to-static, concurrency-mt-unsafe)
RLRUN_ACTOR(Mortal, say, segfault, reject, leave, run_out_of_memory, start_family, sees_any_of);

const auto kAllGone = testing::Each(testing::ResultOf(is_running, false));

Actor<Mortal> talker(const Node& node) {
  auto actor = spawn<Mortal>({.on = node});
  actor.call<&Mortal::say>("last words\n").get(kPatience);
  return actor;
}

auto tells(const std::string& cause) {
  return AllOf(HasSubstr(" on " + nodes()[0].hostname + " "), HasSubstr(cause),
               testing::EndsWith("last words"));
}

TEST(Deaths, C2_EachCauseHasItsOwnMessageWithTheNodeAndTheLastLines) {
  if (ran_in({.nodes = 2})) return;
  const Node node = nodes()[1];
  EXPECT_THAT(error_of<RemoteError>([&] { talker(node).call<&Mortal::reject>().get(); }),
              tells("threw: bad batch"));
  EXPECT_THAT(error_of<ActorDied>([&] { talker(node).call<&Mortal::segfault>().get(); }),
              tells("died of SIGSEGV"));
  EXPECT_THAT(error_of<ActorDied>([&] { talker(node).call<&Mortal::leave>().get(); }),
              tells("exited with status 7"));

  const Scratch folder;
  session().log_to(folder.path());
  const auto stranded = talker(node);
  const std::string log = folder / (stranded.name() + ".log");
  ASSERT_TRUE(eventually(
      [&] { return std::filesystem::exists(log) && read_file(log).ends_with("last words\n"); }));
  ::kill(daemon_pid(1), SIGKILL);
  EXPECT_THAT(error_of<ActorDied>([&] {
                for (;;) stranded.call<&Mortal::say>("").get();
              }),
              tells("was lost with its node: its daemon died"));
}

TEST(Deaths, C2_AKillForWantOfMemoryIsToldFromAnyOtherSigkill) {
  if (geteuid() != 0) GTEST_SKIP() << "replacing /proc/vmstat in a namespace needs root";
  if (ran_in({.wrapper = {"unshare", "--mount", "sh", "-c",
                          R"(echo oom_kill 3 >vmstat; mount --bind vmstat /proc/vmstat; exec "$@")",
                          "sh"}})) {
    return;
  }
  const auto die = [] { talker(nodes()[0]).call<&Mortal::run_out_of_memory>("vmstat").get(); };
  EXPECT_THAT(error_of<ActorDied>(die), tells("ran out of memory"));
  EXPECT_THAT(error_of<ActorDied>(die), tells("died of SIGKILL"));
}

TEST(Deaths, P3_AGpuIsFreeOnlyWhenTheWholeTreeIsGone) {
  if (ran_in({.flags = {"--num-gpus", "1"}})) return;
  auto holder = spawn<Mortal>({.resources = {.gpus = 1}});
  const std::array<std::function<void(int)>, 3> ends{
      [](int worker) { ::kill(worker, SIGKILL); },
      [](int worker) { ::kill(parent_of(worker), SIGKILL); },
      [](int /*worker*/) { ::kill(daemon_pid(0), SIGKILL); }};
  for (const auto& end : ends) {
    const std::vector<int> family = holder.call<&Mortal::start_family>().get(kPatience);
    holder = spawn<Mortal>({.resources = {.gpus = 1}});
    const auto sees = holder.call<&Mortal::sees_any_of>(family);
    end(family[0]);
    EXPECT_FALSE(sees.get(kPatience));
  }
}

TEST(Deaths, KillReturnsWhenTheWholeTreeIsGone) {
  const auto mortal = spawn<Mortal>({});
  const std::vector<int> family = mortal.call<&Mortal::start_family>().get(kPatience);
  mortal.kill();
  EXPECT_THAT(family, kAllGone);
}

TEST(Deaths, S2_TheWorkerOfAFrozenNodeIsDeadBeforeItIsReplaced) {
  if (ran_in({.nodes = 2, .flags = {"--node-timeout", "2"}})) return;
  const auto mortal = spawn<Mortal>({.on = nodes()[1], .supervisor = supervise({}), .retry = true});
  const std::vector<int> family = mortal.call<&Mortal::start_family>().get(kPatience);
  const int daemon = daemon_pid(1);
  for (const int pid : {daemon, parent_of(family[0]), family[0]}) ::kill(pid, SIGSTOP);
  EXPECT_FALSE(mortal.call<&Mortal::sees_any_of>(std::vector{family[0]}).get(kPatience));
  ::kill(daemon, SIGCONT);
  EXPECT_TRUE(eventually([&] { return std::ranges::none_of(family, is_running); }));
}

TEST(Deaths, ADriverGoesOnWithItsNodesNextDaemon) {
  if (ran_in({})) return;
  const auto probe = spawn<Probe>({.supervisor = supervise({}), .retry = true}).pinned();
  const auto lost = put(std::string(kMiB, 'a'));
  const int daemon = daemon_pid(0);
  ::kill(daemon, SIGKILL);
  ASSERT_TRUE(eventually([&] { return !is_running(daemon); }));
  EXPECT_EQ(put(std::string(kMiB, 'b')).get(kPatience).size(), kMiB);
  EXPECT_THROW(lost.get(kPatience), ObjectLost);
  EXPECT_EQ(incarnation_of(find<Probe>(probe.name()).value()), 1);
  EXPECT_EQ(self().node.id, nodes().at(0).id);
  EXPECT_THROW(channel<int>({}).receive(0s), Timeout);
}

}  // namespace
}  // namespace rlrun::test
