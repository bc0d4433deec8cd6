#include "actors/holder.hpp"

namespace rlrun::test {
namespace {

constexpr std::size_t kSize = 24 * kMiB + 13;

/// The parameter says whether objects go over links instead of UCX.
class Transfers : public testing::TestWithParam<bool> {
 protected:
  static bool ran_on(int nodes, Words flags = {}) {
    if (!GetParam()) flags.emplace_back("--trusted-network");
    return ran_in({nodes, flags});
  }

  static Ref<Buffer> made_on(const Node& node) {
    const auto maker = holder_on(node);
    maker.call<&Holder::make>(1, kSize);
    return maker.call<&Holder::give>(1).get();
  }

  static bool arrives_on(const Node& node, const Ref<Buffer>& object) {
    return holder_on(node).call<&Holder::check_given>(1, object).get(kPatience);
  }

  /// The only copies are on nodes 1 and 2, and the first of them is stopped.
  static void check_takeover(bool then_killed) {
    const auto all = nodes();
    const Ref<Buffer> object = made_on(all[1]);
    broadcast(object, {all[2]}).get();
    const int source = daemon_pid(1);
    ::kill(source, SIGSTOP);
    const auto checked = holder_on(all[0]).call<&Holder::check_given>(1, object);
    ASSERT_TRUE(eventually([&] { return stored_bytes(all[0]) >= program_bytes() + kSize; }));
    if (then_killed) ::kill(source, SIGKILL);
    EXPECT_TRUE(checked.get(kPatience));
    ::kill(source, SIGKILL);
  }
};
INSTANTIATE_TEST_SUITE_P(By, Transfers, testing::Bool(),
                         [](const auto& info) { return info.param ? "Links" : "Ucx"; });

TEST_P(Transfers, O2_ReadersOnOneNodeShareOneCopy) {
  if (ran_on(2)) return;
  const Ref<Buffer> object = make_object(1, kSize);
  const auto readers = spawn_group<Holder>(4, {.on = nodes()[1]}).pinned();
  EXPECT_THAT(get(readers.call_all<&Holder::check_given>(1, object)), testing::Each(true));
  EXPECT_TRUE(eventually([] { return stored_bytes(nodes()[1]) == kSize + program_bytes(); }));
}

TEST_P(Transfers, O2_ANodeThatHasACopyNeedsNoOther) {
  if (ran_on(2, {"--node-timeout", "0"})) return;
  const Ref<Buffer> object = made_on(nodes()[1]);
  EXPECT_TRUE(is_intact(1, object.get()));
  const int source = daemon_pid(1);
  ::kill(source, SIGSTOP);
  EXPECT_TRUE(arrives_on(nodes()[0], object));
  ::kill(source, SIGCONT);
}

TEST_P(Transfers, O4_WhenTheLastCopyIsGoneReadingThrows) {
  if (ran_on(2)) return;
  const Ref<Buffer> object = made_on(nodes()[1]);
  ::kill(daemon_pid(1), SIGKILL);
  EXPECT_THAT(error_of<ObjectLost>([&] { object.get(kPatience); }),
              HasSubstr("no live node has a copy"));
  EXPECT_THROW(arrives_on(nodes()[0], object), ObjectLost);
}

TEST_P(Transfers, AnotherSourceTakesOverFromOneThatDies) {
  if (!ran_on(3, {"--node-timeout", "0"})) check_takeover(true);
}

TEST_P(Transfers, AnotherSourceTakesOverFromOneThatStalls) {
  if (!ran_on(3, {"--node-timeout", "0"})) check_takeover(false);
}

TEST_P(Transfers, AReadThatTimesOutCanBeTriedAgain) {
  if (ran_on(2, {"--node-timeout", "0"})) return;
  const Ref<Buffer> object = made_on(nodes()[1]);
  const int source = daemon_pid(1);
  ::kill(source, SIGSTOP);
  EXPECT_THAT(error_of<Timeout>([&] { object.get(100ms); }), HasSubstr("an object of 24"));
  ::kill(source, SIGCONT);
  EXPECT_TRUE(is_intact(1, object.get(kPatience)));
}

TEST_P(Transfers, AStoppedReceiverDoesNotKeepABroadcastFromTheOthers) {
  if (ran_on(5, {"--node-timeout", "0"})) return;
  const auto all = nodes();
  const Ref<Buffer> object = made_on(all[0]);
  const int stopped = daemon_pid(2);
  ::kill(stopped, SIGSTOP);
  const Ref<void> sent = broadcast(object, all);
  for (const int other : {1, 3, 4}) EXPECT_TRUE(arrives_on(all[other], object));
  ::kill(stopped, SIGKILL);
  EXPECT_THROW(sent.get(kPatience), Unreachable);
}

TEST_P(Transfers, ASpareCopyBecomesPrimaryWhenThePrimaryIsLost) {
  if (ran_on(2, {"--object-store-memory", "48M"})) return;
  const Ref<Buffer> object = made_on(nodes()[1]);
  broadcast(object, nodes()).get();
  const auto old = nodes()[1].id;
  ::kill(daemon_pid(1), SIGKILL);
  ASSERT_TRUE(eventually([&] { return nodes().back().id != old; }));
  stored_bytes(nodes()[0]);  // It comes to the store after the directory's word on the loss.
  const Ref<Buffer> crowd = make_object(2, 40 * kMiB);
  EXPECT_TRUE(is_intact(1, object.get()));
}

std::vector<int> reversed(std::vector<int> numbers) { return {numbers.rbegin(), numbers.rend()}; }
RLRUN_TASK(reversed);

TEST_P(Transfers, LargeArgumentsAndResultsGoThroughTheStore) {
  if (ran_on(2)) return;
  std::vector<int> numbers(kMiB);
  numbers.front() = 7;
  const auto result = task<&reversed>({.on = nodes()[1]}, numbers);
  std::ignore = wait(std::vector{result}, 1);
  EXPECT_TRUE(
      eventually([] { return stored_bytes(nodes()[1]) == program_bytes() + 4 * kMiB + 8; }));
  EXPECT_EQ(result.get().back(), 7);
}

TEST(Views, O2_ReadingOnTheSameNodeCopiesNothing) {
  const Ref<Buffer> object = make_object(1, 64 * kMiB);
  const std::size_t before = memory_figure(getpid(), "RssAnon");
  const Buffer view = object.get();
  EXPECT_TRUE(is_intact(1, view));
  EXPECT_EQ(object.get().bytes().data(), view.bytes().data());
  EXPECT_LT(memory_figure(getpid(), "RssAnon"), before + 8 * kMiB);
}

TEST(Views, WritesToAPrivateViewStayInIt) {
  for (const std::size_t size : {std::size_t{100}, kMiB}) {
    const Buffer buffer = make_object(1, size).get();
    const PrivateView view = buffer.private_view();
    EXPECT_TRUE(std::ranges::equal(view.bytes(), buffer.bytes()));
    std::ranges::fill(view.bytes(), std::byte{9});
    EXPECT_TRUE(is_intact(1, buffer));
  }
}

TEST(Views, AnEmptyBufferTravels) {
  EXPECT_THAT(put(allocate(0).seal().get()).get().bytes(), IsEmpty());
  EXPECT_THAT(put(Buffer()).get().bytes(), IsEmpty());
}

}  // namespace
}  // namespace rlrun::test
