// status, logs, stack, restart and timeline.
#include "base/os/files.hpp"
#include "cli/office.hpp"

namespace rlrun::test {
namespace {

using testing::ContainsRegex;

class Inspect : public Office {
 protected:
  void say(const std::string& actor, const std::string& text) const {
    ASSERT_THAT(rlrun({"call", actor, "say", boost::json::serialize(boost::json::string(text))}),
                ExitsWith(0));
  }
  [[nodiscard]] bool logs(const Words& flags, const std::string& text) const {
    return eventually(
        [&] { return rlrun(Words{"logs"} + flags).output.find(text) != std::string::npos; });
  }
};

TEST_F(Inspect, StatusShowsTheTreeGroupsTheStoreAndRestartsWithCauses) {
  const Running holder = start({"attach", "--", desk_, "hold", "keeper"});
  ASSERT_TRUE(holder.says("ready"));
  kill(static_cast<int>(live_actor(user_.status(), "clerk/1")->at("pid").as_int64()), SIGKILL);
  ASSERT_TRUE(logs({"clerk/1"}, "SIGKILL"));
  ASSERT_THAT(rlrun({"call", "clerk/1", "add", "1"}), ExitsWith(0));

  const std::string tables = rlrun({"status"}).output;
  for (const char* pattern :
       {" alive +0.51/2 ", "\ndriver/1 +running .*\n  one_for_one +0 of 9\n",
        "\n    rest_for_one +1 of 3\n      clerk/0 +alive .*\n      clerk/1 +alive .* 1 .*SIGKILL",
        "\ndriver/2 +attached", "\ndetached *\n  keeper +alive",
        "PLACEMENT GROUP.*\n.* pack +1 +0.01", "DEATH OR RESTART\n.*clerk/1 .*died of SIGKILL"}) {
    EXPECT_THAT(tables, ContainsRegex(pattern));
  }
  const auto status = user_.status();
  EXPECT_GE(status.at("nodes").at(0).at("store").at("bytes").as_int64(), 200'000);
  EXPECT_EQ(status.at("restarts").at(0).at("actor"), "clerk/1");
}

TEST_F(Inspect, LogsGoAcrossRestartsAndOutlastTheCluster) {
  Running follower = start({"logs", "-f", "clerk"});
  say("clerk/1", "before");
  ASSERT_TRUE(follower.says("[clerk/1] before\n"));
  EXPECT_THAT(rlrun({"restart", "clerk/1"}), ExitsWith(0, "as incarnation 1"));
  say("clerk/1", "after");
  ASSERT_TRUE(follower.says("[clerk/1] after\n"));
  say("desk", "one\ntwo \x1b[2J");
  ASSERT_TRUE(logs({"d?sk", "-n", "1"}, "[desk] two "));
  EXPECT_THAT(rlrun({"logs", "desk", "-n1"}).output,
              AllOf(Not(HasSubstr("one")), Not(HasSubstr("\x1b"))));
  EXPECT_THAT(rlrun({"logs", "nobody"}), ExitsWith(1, "no line of 'nobody'"));

  close();
  EXPECT_THAT(follower.finish(), AllOf(ExitsWith(0, "answers no more"), Not(ExitsWith(0, "desk"))));
  for (const Words& flags : {Words{}, Words{"--cluster=office"}}) {
    EXPECT_THAT(rlrun(Words{"logs", "-t", "clerk/*"} + flags).output,
                ContainsRegex(R"(Z .* \[clerk/1\] before.*rlrun: .*restart.*\[clerk/1\] after)"));
  }
}

TEST_F(Inspect, StackShowsWhereAnActorHangsAndTheTimelineHasThatCall) {
  Running caller = start({"call", "desk", "hang"});
  ASSERT_TRUE(launcher_.says("waiting for the post"));
  EXPECT_THAT(rlrun({"stack", "desk"}).output,
              ContainsRegex("desk on .*, in hang for .*wait_for_the_post.*Desk::hang"));
  EXPECT_THAT(rlrun({"timeline"}), ExitsWith(0, "timeline.json"));
  const auto trace = boost::json::parse(read_file(user_.folder / "timeline.json"));
  std::set<std::string> calls;
  for (const auto& event : trace.at("traceEvents").as_array()) {
    if (event.at("ph") == "X")
      calls.insert(serialize(event.at("name")) + serialize(event.at("args")));
  }
  EXPECT_THAT(calls,
              testing::IsSupersetOf({R"("add"{"caller":"desk","outcome":"returned"})",
                                     R"("hang"{"caller":"rlrun call","outcome":"running"})"}));

  EXPECT_THAT(rlrun({"restart", "desk"}), ExitsWith(0));
  EXPECT_THAT(caller.finish(), ExitsWith(1, "restart"));
}

TEST_F(Inspect, StackAndTheTimelineHaveEachOpenCall) {
  const Running first = start({"call", "desk", "doze"});
  const Running second = start({"call", "desk", "doze"});
  ASSERT_TRUE(eventually([&] {
    return rlrun({"stack", "desk"}).output.find("\n  2 calls of doze await a sleep; the oldest") !=
           std::string::npos;
  }));
  EXPECT_THAT(rlrun({"timeline"}), ExitsWith(0));
  const auto trace = boost::json::parse(read_file(user_.folder / "timeline.json"));
  std::set<std::int64_t> tracks;
  for (const auto& event : trace.at("traceEvents").as_array()) {
    if (event.at("name") == "doze") tracks.insert(event.at("tid").as_int64());
  }
  EXPECT_EQ(tracks.size(), 2);
}

TEST_F(Inspect, CallPrintsAStreamItemByItem) {
  EXPECT_EQ(rlrun({"call", "desk", "numbers", "3"}).output, "0\n1\n2\n");
  EXPECT_THAT(rlrun({"call", "clerk", "numbers", "2"}),
              ExitsWith(0, R"({"clerk/0":[0,1],"clerk/1":[0,1]})"));
  EXPECT_THAT(rlrun({"call", "desk"}), ExitsWith(0, "numbers(int) -> stream of int"));
}

TEST_F(Inspect, AStoppedActorHasAStackAndStaysStopped) {
  const auto pid = static_cast<int>(live_actor(user_.status(), "desk")->at("pid").as_int64());
  kill(pid, SIGSTOP);
  EXPECT_THAT(rlrun({"stack", "desk"}), ExitsWith(0, "rlrun::"));
  EXPECT_TRUE(eventually([&] {
    return read_file(fmt::format("/proc/{}/status", pid)).find("(stopped)") != std::string::npos;
  }));
  kill(pid, SIGCONT);
  EXPECT_THAT(rlrun({"call", "desk", "add", "1"}), ExitsWith(0));
}

TEST(Status, CountsGpuHoursByRole) {
  const User user;
  user.folder.write("job.yaml", R"(name: job
execution: parallel
---
name: learner
resources: {accelerators: "any:2"}
run: sleep 600
)");
  const Running job = user.start({kRlrun, "--num-gpus=any:2", "--", kRlrun, "group", "job.yaml"});
  const auto seconds = [&] {
    double sum = 0;
    const auto status = user.status();
    for (const auto& role : status.at("gpu_hours").as_object())
      sum += role.value().to_number<double>();
    return 3600 * sum;
  };
  ASSERT_TRUE(eventually([&] { return seconds() > 0; })) << job.output();
  const TimePoint start = steady_now();
  const double first = seconds();
  std::this_thread::sleep_for(200ms);
  const double more = seconds() - first;
  EXPECT_THAT(more, AllOf(testing::Ge(0.4), testing::Le(2 * in_seconds(steady_now() - start))));
  EXPECT_THAT(user.run({kRlrun, "status"}).output, ContainsRegex("GPU-HOURS\n[a-z.]*learner"));
}

}  // namespace
}  // namespace rlrun::test
