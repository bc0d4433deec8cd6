#include <rlrun/errors.hpp>

#include "launchers/cloud/scaling_policy.hpp"
#include "runtime/link/hosts.hpp"
#include "support/basics.hpp"

namespace rlrun::test {
namespace {

using testing::Pair;

cloud::Cloud cloud_with(const std::string& text) {
  return cloud::parse_cloud(
      {"/lab.toml", "commands = {create = 'a', list = 'b', delete = 'c'}\n" + text}, "");
}

TEST(CloudFile, AMistakeIsNamed) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "lab.toml has no pool"},
      {"[pool.a]\ncount = 1",
       "lab.toml:3: unknown key 'pool.a.count'; did you mean 'pools.NAME.count'?"},
      {"pools.a.cuont = 1", "did you mean 'pools.a.count'?"},
      {"pools.a = {count = 1, max = 2}",
       "lab.toml:2: 'pools.a.count' cannot stand beside min and max"},
      {"pools.a = {min = 3, max = 2}", "'pools.a.max' must be a whole number from 3"},
      {"pools.a.setup = [1]", "must be a list of texts"},
      {"pools.'a b'.count = 1", "must have a name of letters"},
      {"pools.a.labels.'x[' = 'y'", "must have a name of letters"},
      {"pools.a.count = 1\nname = 'a/b'", "needs a 'name'"},
      {"pools.a.count = 1\nprovider = 'aws'", "lab.toml needs 'aws.region'"}};
  for (const auto& [text, message] : cases) {
    EXPECT_THAT(error_of<Error>([&, text = text] { cloud_with(text); }), HasSubstr(message));
  }
}

TEST(CloudFile, A2_KnowsWhichAddressesArePublic) {
  for (const char* address :
       {"10.1.2.3", "172.31.0.1", "192.168.0.1", "100.64.0.1", "fd00::1", "127.0.0.1"}) {
    EXPECT_FALSE(link::is_public(address)) << address;
  }
  for (const char* address : {"11.0.0.1", "172.32.0.1", "100.128.0.1", "2001:db8::1"}) {
    EXPECT_TRUE(link::is_public(address)) << address;
  }
}

class Herds : public testing::Test {
 protected:
  const cloud::Cloud cloud_ = cloud_with("pools.p = {min = 1, max = 3}");
  cloud::ScalingPolicy scaling_policy_{cloud_};
  const TimePoint start_ = steady_now();
};

TEST_F(Herds, ANewVmThatTheListLacksIsGoneOnlyAfterTheLag) {
  EXPECT_THAT(scaling_policy_.decide({}, start_).create, ElementsAre(Pair("p", 1)));
  scaling_policy_.on_created("p", {"a"}, start_);
  scaling_policy_.on_listed({}, start_ + 29s);
  EXPECT_THAT(scaling_policy_.decide({}, start_ + 29s).create, IsEmpty());
  scaling_policy_.on_listed({}, start_ + 31s);
  EXPECT_THAT(scaling_policy_.decide({}, start_ + 31s).create, ElementsAre(Pair("p", 1)));
}

TEST_F(Herds, VmsThatBootCountTowardsWhatIsWantedUpToTheMaximum) {
  scaling_policy_.on_listed({{"a", "p"}, {"b", "p"}}, start_);
  EXPECT_THAT(scaling_policy_.decide({{{"a", {}}}, {{"p", 1}}}, start_).create, IsEmpty());
  EXPECT_THAT(scaling_policy_.decide({{{"a", {}}}, {{"p", 9}}}, start_).create,
              ElementsAre(Pair("p", 1)));
}

TEST_F(Herds, IdleVmsGoAfterTheirTimeDownToTheMinimum) {
  scaling_policy_.on_listed({{"a", "p"}, {"b", "p"}}, start_);
  const cloud::Needs idle{{{"a", {1, true}}, {"b", {3, true}}}};
  EXPECT_THAT(scaling_policy_.decide(idle, start_ + 9min).dismiss, IsEmpty());
  EXPECT_THAT(scaling_policy_.decide(idle, start_ + 13min).dismiss, IsEmpty());
  EXPECT_THAT(scaling_policy_.decide(idle, start_ + 14min).dismiss, ElementsAre(Pair("a", 1)));
}

TEST_F(Herds, StoppedStrayAndSilentVmsAreDeletedAndALaggingListDoesNotBringThemBack) {
  const std::vector<cloud::Vm> vms{
      {"silent", "p"}, {"stopped", "p", "", true}, {"stray", "q", "10.0.0.1"}};
  scaling_policy_.on_listed(vms, start_);
  EXPECT_EQ(scaling_policy_.decide({}, start_).remove.size(), 2);
  EXPECT_THAT(scaling_policy_.reachable(), IsEmpty());
  const cloud::Moves moves = scaling_policy_.decide({}, start_ + 11min);
  EXPECT_THAT(moves.remove.at("silent"), HasSubstr("timeouts.boot"));
  EXPECT_THAT(moves.create, ElementsAre(Pair("p", 1)));
  for (const cloud::Vm& vm : vms) scaling_policy_.on_removed(vm.id);
  scaling_policy_.on_listed(vms, start_ + 11min);
  EXPECT_THAT(scaling_policy_.decide({}, start_ + 11min).remove, IsEmpty());
}

}  // namespace
}  // namespace rlrun::test
