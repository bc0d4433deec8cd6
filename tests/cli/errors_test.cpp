// Each mistake gets one line that names it, and a status other than 0.
#include "support/loopback.hpp"

namespace rlrun::test {
namespace {

void expect_refusal(const User& user, const Words& arguments, int status, const std::string& text) {
  const Outcome outcome = user.run(Words{kRlrun} + arguments);
  EXPECT_THAT(outcome, ExitsWith(status, text));
  EXPECT_EQ(std::ranges::count(outcome.output, '\n'), 1) << outcome;
}

TEST(Errors, AMissingProgram) {
  const User user;
  expect_refusal(user, {"--", "./absent"}, 127, "cannot run './absent': No such file or directory");
  expect_refusal(user, {"--", user.folder.write("notes", "")}, 127, "Permission denied");
  expect_refusal(user, {}, 2, "no program to run");
  expect_refusal(user, {"./driver"}, 2, "write `rlrun -- ./driver`");
}

TEST(Errors, ABadFlag) {
  const User user;
  const std::vector<std::pair<Words, std::string>> cases{
      {{"--num-gpu", "1"}, "unknown flag '--num-gpu'; did you mean '--num-gpus'?"},
      {{"--num-cpus", "-1"}, "--num-cpus: '-1' is not a number"},
      {{"--num-cpus", "nan"}, "--num-cpus: 'nan' is not a number"},
      {{"--num-gpus", "1.5"}, "not a whole number"},
      {{"--resources", "{sandbox: 1}"}, "not a JSON object of numbers"},
      {{"--label", "rack"}, "not KEY=VALUE"},
      {{"--name", "../escape"}, "a name has up to 100"},
      {{"--object-store-memory", "lots"}, "--object-store-memory"},
      {{"--node-timeout", "soon"}, "--node-timeout"},
      {{"--min-nodes", "2"}, "requires --symmetric"},
      {{"--symmetric", "--address", "node1"}, "not HOST:PORT"},
      {{"--hosts", ""}, "--hosts: it is empty"},
      {{"--hosts", "a", "--symmetric"}, "excludes"},
      {{"--dry-run"}, "requires --cloud"},
      {{"--hosts", "a", "up"}, "flags go after `up`"},
      {{"up"}, "`rlrun up` runs no program"},
      {{"status", "--jsn"}, "did you mean '--json'?"}};
  for (const auto& [flags, text] : cases) {
    expect_refusal(user, flags + Words{"--", "true"}, 2, text);
  }
  expect_refusal(user, {"--symmetric", "--", "true"}, 1, "needs --address");
  expect_refusal(user, {"--hostfile", "absent", "--", "true"}, 1, "cannot read absent");
  expect_refusal(user, {"--spill-dir", "absent", "--", "true"}, 1, "cannot use --spill-dir absent");
}

TEST(Errors, FlagsThatAScriptLeftEmptyAreIgnored) {
  EXPECT_THAT(User().run({kRlrun, "--num-gpus=", "--num-cpus", "", "--", "true"}), ExitsWith(0));
}

TEST(Errors, NoSuchCluster) {
  const User user;
  expect_refusal(user, {"status"}, 1, "no running cluster");
  expect_refusal(user, {"status", "--cluster", "77"}, 1, "name or job id '77'");
  user.folder.write("home/clusters/torn.json", "{\"format\"");
  expect_refusal(user, {"status", "--cluster", "torn"}, 1, "torn.json is not a cluster record");
}

TEST(Errors, AWrongToken) {
  const ReservedPort port;
  const Words symmetric{
      "--symmetric", "--address", port.address(), "--", "sh", "-c", "echo started; exec sleep 600"};
  const User owner;
  const Running head = owner.start(Words{kRlrun} + symmetric);
  ASSERT_TRUE(head.says("started"));
  const User stranger;
  expect_refusal(stranger, symmetric, 1,
                 "cannot join the cluster at " + port.address() + ": it has a different token");
  expect_refusal(stranger, {"status", "--cluster", port.address()}, 1, "different token");
  expect_refusal(stranger, {"join", "--address", port.address()}, 1, "different token");
  expect_refusal(stranger, {"doctor", "--cluster", port.address()}, 1, "different token");
  EXPECT_EQ(owner.status().at("nodes").as_array().size(), 1);
}

TEST(Errors, ANodeThatNeverJoins) {
  const ReservedPort port;
  expect_refusal(User(),
                 {"--symmetric", "--address", port.address(), "--min-nodes", "2", "--join-timeout",
                  "2", "--", "echo", "ran"},
                 1, "only 1 of 2 nodes joined within 2 s");
}

TEST(Errors, ALoneDriverThatCannotFindRlrun) {
  User user;
  user.environment["RLRUN_BIN"] = "/absent/rlrun";
  EXPECT_THAT(user.run({test_program("stand_by")}), ExitsWith(1, "name it in RLRUN_BIN"));
}

}  // namespace
}  // namespace rlrun::test
