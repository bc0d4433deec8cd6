#include <algorithm>
#include <cstdlib>

#include "base/process/captured.hpp"
#include "driver/driver.hpp"

namespace rlrun::test {
namespace {

const Session* current_session = nullptr;

boost::json::value status() { return boost::json::parse(output_of({kRlrun, "status", "--json"})); }

}  // namespace

const Session& session() { return *current_session; }

bool ran_in(const ClusterShape& shape) {
  if (variable("IN_SPECIAL_CLUSTER")) return false;
  const testing::TestInfo& test = *testing::UnitTest::GetInstance()->current_test_info();
  User user;
  user.environment["IN_SPECIAL_CLUSTER"] = "1";
  LoopbackCluster cluster(user, shape,
                          {own_executable(), std::string("--gtest_filter=") +
                                                 test.test_suite_name() + "." + test.name()});
  EXPECT_THAT(cluster.head().finish(), ExitsWith(0, "[  PASSED  ] 1 test"))
      << cluster.last().output();
  return true;
}

Running start_driver(const std::string& name) {
  Environment environment = current_environment();
  environment["IS_SECOND_DRIVER"] = "1";
  return {{own_executable(), "--gtest_filter=" + name}, environment};
}

int daemon_pid(std::size_t index) {
  return status().at("nodes").at(index).at("pid").to_number<int>();
}

void kill_node(std::size_t index) {
  const int daemon = daemon_pid(index);
  // Stopped first, or it might still tell the head that it leaves.
  ::kill(daemon, SIGSTOP);
  ::kill(parent_of(daemon), SIGKILL);
}

int head_pid() { return status().at("head_pid").to_number<int>(); }

void kill_head() {
  const int head = head_pid();
  ::kill(head, SIGKILL);
  EXPECT_TRUE(eventually([&] { return !is_running(head); }));
}

}  // namespace rlrun::test

int main(int argc, char** argv) {
  std::optional<rlrun::test::Scratch> home;
  if (!rlrun::variable("RLRUN_CLUSTER")) {
    setenv("RLRUN_HOME", home.emplace().path().c_str(), 1);  // NOLINT(*-mt-unsafe)
  }
  setenv("HF_HUB_OFFLINE", "1", 1);  // NOLINT(*-mt-unsafe)
  const auto session = rlrun::init(argc, argv);
  rlrun::test::current_session = &session;
  testing::InitGoogleMock(&argc, argv);
  return RUN_ALL_TESTS();
}
