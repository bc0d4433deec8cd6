// Services and job groups on several hosts.
#include "base/text.hpp"
#include "cluster/bed.hpp"

namespace rlrun::test {
namespace {

class Services : public Bed {
 protected:
  /// Such as "node2", and its incarnation.
  [[nodiscard]] std::pair<std::string, long> place_of(const std::string& job,
                                                      const std::string& name) const {
    const auto status = status_of(job);
    const auto* actor = live_actor(status, name);
    if (actor == nullptr) return {"", -1};
    return {std::string(actor->at("node").as_string()), actor->at("incarnation").as_int64()};
  }
};

TEST_F(Services, RunOnThreeNodesAndThirtyTwoThatBindLateDoNotClash) {
  user_.folder.write("job.yaml", R"(name: g
execution: parallel
---
name: engine
num_nodes: 32
resources: {job_recovery: {max_restarts_on_errors: 0}}
run: |
  perl -MIO::Socket -e 'sleep 1; $s = IO::Socket::INET->new(LocalPort => $ENV{RLRUN_PORT}, Listen => 1, ReuseAddr => 1) or die $!; sleep 2'
)");
  EXPECT_THAT(finish(submit("exec rlrun --symmetric -- api_services")), ExitsWith(0));
  EXPECT_THAT(
      on("node1",
         {"sh", "-c",
          "echo 40000 40099 >/proc/sys/net/ipv4/ip_local_port_range && rlrun group job.yaml"}),
      ExitsWith(0));
  EXPECT_THAT(leftovers(), IsEmpty());
}

TEST_F(Services, AProxyInTheEnvironmentIsNotUsed) {
  // Nothing listens there, so a link or a probe that went by it would fail.
  EXPECT_THAT(finish(submit("export {http,https,all}_proxy=http://127.0.0.1:9 "
                            "{HTTP,HTTPS,ALL}_PROXY=http://127.0.0.1:9 no_proxy= NO_PROXY=\n"
                            "exec rlrun --symmetric -- api_services")),
              ExitsWith(0));
}

TEST_F(Services, ATaskThatMovesToAnotherNodeGetsItsPresentAddresses) {
  user_.folder.write("job.yaml", R"sh(name: g
execution: parallel
---
name: t
num_nodes: 2
run: |
  echo "try $RLRUN_INCARNATION on $(hostname)"
  [ $RLRUN_INCARNATION != 0 ] || sleep 600
  [ "$(sed -n "$((SKYPILOT_NODE_RANK + 1))p" <<<"$SKYPILOT_NODE_IPS")" = "$RLRUN_HOST" ]
)sh");
  Running launcher = start_on("login", {"rlrun", "--hosts", "node1,node2,node3", "--node-timeout",
                                        "4", "--", "rlrun", "group", "job.yaml"});
  const std::string words = "[t.g/1] try 0 on ";
  ASSERT_TRUE(launcher.says(words)) << launcher.output();
  const std::string output = launcher.output();
  control({"crash", output.substr(output.find(words) + words.size(), nodes_[0].size())});
  EXPECT_THAT(launcher.finish(), ExitsWith(0, "[t.g/1] try 1 on "));
}

TEST_F(Services, ATasksHostNameFollowsItAndTasksWithOnePortHaveNodesOfTheirOwn) {
  user_.folder.write("job.yaml", R"sh(name: g
execution: parallel
primary_tasks: [client]
---
name: my-server
resources: {ports: 8000}
run: cd $RLRUN_SCRATCH && hostname >host && exec python3 -m http.server 8000
---
name: client
resources: {ports: 8000}
run: |
  ask() { curl --silent --noproxy '*' --max-time 1 http://my-server-0.g:8000/host; }
  until first=$(ask); do sleep 0.1; done
  test $first != $(hostname) && echo "first on $first"
  python3 - $first <<'END'
  import http.client, sys, time
  host = sys.argv[1]
  while host == sys.argv[1]:
      time.sleep(0.2)
      try:
          server = http.client.HTTPConnection("my-server-0.g", 8000, timeout=1)
          server.request("GET", "/host")
          host = server.getresponse().read().decode().strip()
      except (OSError, http.client.HTTPException):
          pass
  END
  next=$(ask) && test $next != $first && test $next != $(hostname) && echo "it has moved"
)sh");
  Running launcher = start_on("login", {"rlrun", "--hosts", "node1,node2,node3", "--node-timeout",
                                        "4", "--", "rlrun", "group", "job.yaml"});
  const std::string words = "first on ";
  ASSERT_TRUE(launcher.says(words)) << launcher.output();
  const std::string output = launcher.output();
  control({"crash", output.substr(output.find(words) + words.size(), nodes_[0].size())});
  EXPECT_THAT(launcher.finish(), ExitsWith(0, "it has moved"));
}

TEST_F(Services, InAJobGroupAKilledServerIsFoundAgainAndAKilledRankRestartsItsGang) {
  const std::string torch = User().run({SOURCE_DIR "/scripts/find-torch"}).output;
  user_.environment["PATH"] =
      split(torch, '\n').at(0) + "/../../../../bin:" + user_.environment["PATH"];
  const std::string job =
      submit("cd " SOURCE_DIR
             " && exec rlrun --symmetric -- rlrun group examples/jobgroup/job.yaml --env STEPS=40");
  const std::string first = "[trainer.fit/1] step 0, process ";
  ASSERT_TRUE(job_says(job, first)) << output_of_job(job);
  const std::string output = output_of_job(job);
  const std::string rank =
      std::to_string(std::stoi(output.substr(output.find(first) + first.size())));
  const std::string trainer_node = place_of(job, "trainer.fit/1").first;
  // Or it might finish before the kills.
  ASSERT_THAT(on(trainer_node, {"kill", "-STOP", rank}), ExitsWith(0));
  EXPECT_NE(place_of(job, "trainer.fit/0").first, trainer_node);

  const auto status = status_of(job);
  const std::string server_node = place_of(job, "data.fit/0").first;
  const std::string worker = std::to_string(live_actor(status, "data.fit/0")->at("pid").as_int64());
  ASSERT_THAT(on(server_node, {"sh", "-c", "kill -KILL $(pgrep --parent " + worker + ")"}),
              ExitsWith(0));
  ASSERT_TRUE(
      eventually([&] { return place_of(job, "data.fit/0") == std::pair(server_node, 1L); }));
  const std::string address =
      on("login", {"rlrun", "resolve", "--cluster", job, "data-0.fit"}).output;
  ASSERT_THAT(on(trainer_node, {"kill", "-CONT", rank}), ExitsWith(0));
  ASSERT_TRUE(job_says(job, fmt::format("process {}, data from {}", rank, address)))
      << output_of_job(job);

  ASSERT_THAT(on(trainer_node, {"kill", "-KILL", rank}), ExitsWith(0));
  EXPECT_TRUE(
      eventually([&] { return place_of(job, "trainer.fit/1") == std::pair(trainer_node, 1L); }));
  EXPECT_TRUE(eventually([&] { return place_of(job, "trainer.fit/0").second == 1; }));
  EXPECT_EQ(place_of(job, "data.fit/0").second, 1);
  EXPECT_THAT(finish(job), ExitsWith(0, "[trainer.fit/0] y = 3.0x + 1.0"));
  EXPECT_THAT(leftovers(), IsEmpty());
}

}  // namespace
}  // namespace rlrun::test
