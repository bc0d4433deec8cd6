// When objects go by UCX, and what happens when it fails.
#include "support/loopback.hpp"

namespace rlrun::test {
namespace {

class Ucx : public testing::Test {
 protected:
  /// Shows each node's transport, and then sends objects between the two.
  [[nodiscard]] Outcome send_objects(const Words& wrapper) const {
    LoopbackCluster cluster(
        user_, {.nodes = 2, .flags = {"--trusted-network"}, .wrapper = wrapper},
        {"sh", "-c", R"("$0" status && "$1")", kRlrun, test_program("api_objects")});
    return cluster.head().finish();
  }

  User user_;
};

TEST_F(Ucx, TheNewestCarriesObjects) {
  const std::string folder = in_cache("ucx/lib");
  if (!std::filesystem::exists(folder + "/libucp.so.0")) GTEST_SKIP() << "run `scripts/setup ucx`";
  const Words newest{"env", "LD_LIBRARY_PATH=" + folder};
  ASSERT_THAT(user_.run(newest + Words{"ldd", kRlrun}), ExitsWith(0, folder + "/libucp"));
  const Outcome outcome = send_objects(newest);
  EXPECT_THAT(outcome, ExitsWith(0, "tcp/lo"));
  EXPECT_THAT(outcome.output, AllOf(Not(HasSubstr("take over")), Not(HasSubstr("WARN"))));
}

TEST_F(Ucx, WhenItCannotStartTheLinksTakeOver) {
  EXPECT_THAT(send_objects({"env", "UCX_TLS=absent"}), ExitsWith(0, "so the TLS links take over"));
}

}  // namespace
}  // namespace rlrun::test
