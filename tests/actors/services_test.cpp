// Outside programs under supervision. tests/api/services.cpp has the main cases.
#include "actors/probe.hpp"
#include "base/http/http.hpp"
#include "base/process/captured.hpp"
#include "base/text.hpp"

namespace rlrun::test {
namespace {

const Words kWebServer{"python3",       "-m",          "http.server",     "${RLRUN_PORT}", "--bind",
                       "${RLRUN_HOST}", "--directory", "${RLRUN_SCRATCH}"};

Program script(const std::string& text, const Words& arguments = {}) {
  return {Words{"sh", "-c", text, "sh"} + arguments};
}

int program_of(const std::string& service) {
  return child_of(live_actor(boost::json::parse(output_of({kRlrun, "status", "--json"})), service)
                      ->at("pid")
                      .to_number<int>());
}

TEST(Services, OnlyItsOwnVariablesAreFilledInAndItsScratchGoesWithIt) {
  const Scratch folder;
  serve({.env = {{"WORD", "${RLRUN_PORT}"}}},
        script(R"(touch "$1/file" && printf '%s\n' "$@" "$WORD" >)" + folder / "out",
               {"${RLRUN_SCRATCH}", R"({"n": ${RLRUN_INCARNATION}} ${HOME} ${RANK} $(x) ${)"}))
      .finished()
      .get(kPatience);
  const Words lines = split(read_file(folder / "out"), '\n');
  EXPECT_THAT(lines, ElementsAre(HasSubstr("rlrun-scratch-"), R"({"n": 0} ${HOME} ${RANK} $(x) ${)",
                                 "${RLRUN_PORT}", ""));
  EXPECT_FALSE(std::filesystem::exists(lines.at(0)));
}

TEST(Services, APermanentOneIsRestartedAfterStatusZero) {
  const Scratch folder;
  Program program = script(R"(echo >>"$1")", {folder / "starts"});
  program.permanent = true;
  const Service service = serve({.supervisor = supervise({.max_restarts = 2})}, program);
  EXPECT_TRUE(eventually([&] {
    return std::filesystem::exists(folder / "starts") && read_file(folder / "starts") == "\n\n\n";
  }));
}

TEST(Services, OneThatCannotStartLeavesNoScratch) {
  const Scratch folder;
  if (ran_in({.wrapper = {"env", "TMPDIR=" + folder.path().string()}})) return;
  // The kernel takes no variable of that length, so not even its shim starts.
  EXPECT_THAT(error_of<ActorDied>([] {
                serve({.env = {{"LONG", std::string(200 * kKiB, 'x')}}}, {{"true"}}).endpoint();
              }),
              HasSubstr("too long"));
  EXPECT_THAT(output_of({"ls", temporary_root()}),
              AllOf(HasSubstr("rlrun-journal"), Not(HasSubstr("rlrun-scratch"))));
}

TEST(Services, TheWholeTreeGetsSigtermAndThenSigkill) {
  const Scratch folder;
  // The first is an orphan in a session of its own, and takes its time. The second does not listen.
  Program program = script(R"sh(cd "$1"
(setsid sh -c 'trap "sleep 0.2; touch ended; exit" TERM; touch begun; while :; do sleep 0.05; done' &)
trap '' TERM; echo $$ >pid.new; mv pid.new pid; exec sleep 600)sh",
                           {folder.path()});
  program.stop_grace = 3s;
  const Service service = serve({}, program);
  ASSERT_TRUE(eventually([&] {
    return std::filesystem::exists(folder / "begun") && std::filesystem::exists(folder / "pid");
  }));
  service.kill();
  EXPECT_TRUE(std::filesystem::exists(folder / "ended"));
  EXPECT_FALSE(is_running(std::stoi(read_file(folder / "pid"))));
  EXPECT_THAT(error_of<ActorDied>([&] { service.finished().get(); }),
              HasSubstr("killed by kill()"));
}

TEST(Services, OneThatFreezesOrIsKilledDiesWithItsCause) {
  const Service web = serve({.name = "web", .supervisor = supervise({.max_restarts = 1})},
                            {kWebServer, {.http = "/", .every = 1s, .misses = 2}});
  const Ref<void> end = web.finished();
  web.endpoint();
  ::kill(program_of("web"), SIGKILL);
  ASSERT_TRUE(eventually([&] { return web.endpoint().incarnation == 1; }));
  EXPECT_THAT(output_of({kRlrun, "status"}), HasSubstr("died of SIGKILL (restart 1 of 1)"));
  ::kill(program_of("web"), SIGSTOP);
  EXPECT_THAT(error_of<ActorDied>([&] { end.get(kPatience); }),
              HasSubstr("missed 2 probes in a row"));
}

TEST(Services, AnEndFreesItsResourcesAndIsNotRestarted) {
  const Options all{.resources = {.cpus = self().node.resources.cpus}, .supervisor = supervise({})};
  get({serve(all, {{"true"}}).finished(), serve(all, {{"true"}, {.http = "/"}}).finished()},
      kPatience);
}

TEST(Services, ARankThatIsDoneRunsAgainWhenAnotherFails) {
  const Scratch folder;
  const auto ranks = serve_group(
      2, {.supervisor = supervise({.strategy = Restart::one_for_all}), .collective = true},
      script(R"(cd "$1"; case $RLRUN_INCARNATION/$RANK in
0/1) until [ -e 0.0 ]; do sleep 0.05; done; sleep 0.3; exit 1;; esac; touch $RLRUN_INCARNATION.$RANK)",
             {folder.path()}));
  ranks[0].finished().get(kPatience);
  EXPECT_TRUE(std::filesystem::exists(folder / "1.0") && std::filesystem::exists(folder / "1.1"));

  const auto loose =
      serve_group(2, {.collective = true}, script("[ $RANK = 0 ] || { sleep 0.3; exit 7; }"));
  loose[0].finished().get(kPatience);
  EXPECT_THAT(error_of<ActorDied>([&] { loose[1].finished().get(); }), HasSubstr("status 7"));
}

TEST(Services, AGroupMayBeProbedOnItsFirstRankAlone) {
  Program program = script(R"([ "$RANK" = 0 ] || exec sleep 600; exec "$@")", kWebServer);
  program.health = {.http = "/", .first_rank_only = true};
  const auto ranks = serve_group(2, {.collective = true}, program);
  EXPECT_EQ(ranks[1].endpoint(kPatience).incarnation, 0);
  const Endpoint first = ranks[0].endpoint(kPatience);
  EXPECT_TRUE(
      http::ask({.url = http::url_of(first.host, first.port), .limit = kPatience}).is_success());
}

TEST(Services, S4_ANameResolvesAfterTheHeadsDeathAndWithoutTheToken) {
  const Endpoint before = serve({.name = "kept"}, {{"sleep", "600"}}).endpoint();
  kill_head();
  EXPECT_EQ(resolve("kept").port, before.port);
  const Scratch empty;
  serve({.env = {{"RLRUN_HOME", empty.path()}}},
        script(R"sh([ "$(rlrun resolve kept)" = "$1" ])sh",
               {fmt::format("{}:{}", before.host, before.port)}))
      .finished()
      .get(kPatience);
}

TEST(Services, AServerThatSetsNoSocketOptionCanHaveItsPortReleased) {
  const Words bind{"python3", "-c",
                   "import socket; socket.socket().bind(('${RLRUN_HOST}', ${RLRUN_PORT}))"};
  EXPECT_THAT(error_of<ActorDied>([&] { serve({}, {bind}).finished().get(); }),
              HasSubstr("already in use"));
  serve({}, {.command = bind, .release_port = true}).finished().get(kPatience);
}

TEST(Services, MistakesAreNamed) {
  EXPECT_THAT(error_of<Error>([] { serve({}, {}); }), HasSubstr("its command is empty"));
  EXPECT_THAT(error_of<Error>([] { serve({.retry = true}, {{"true"}}); }),
              HasSubstr("takes no calls"));
  EXPECT_THAT(error_of<Error>([] { serve({}, {{"true"}, {.http = "health"}}); }),
              HasSubstr("must be a path"));
  EXPECT_THAT(error_of<ActorDied>([] { serve({}, {{"no-such-program"}}).endpoint(); }),
              HasSubstr("cannot run 'no-such-program'"));
  spawn<Probe>({.name = "plain"});
  EXPECT_THAT(error_of<Error>([] { resolve("plain"); }), HasSubstr("is an actor, not a service"));
  EXPECT_THAT(error_of<Error>([] { output_of({kRlrun, "resolve", "nobody", "--timeout", "0"}); }),
              HasSubstr("has no service of that name"));
}

}  // namespace
}  // namespace rlrun::test
