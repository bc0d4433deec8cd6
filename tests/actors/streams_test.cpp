#include <numeric>

#include "actors/probe.hpp"

namespace rlrun::test {
namespace {

Generator<int> numbers_below(int end) {
  for (int number = 0; number < end; ++number) co_yield number;
}
RLRUN_TASK(numbers_below);

// NOLINTBEGIN(readability-convert-member-functions-to-static)
class Source {
 public:
  Generator<std::string> texts(int count, std::size_t size) {
    const Counted counted(running_);
    for (made_ = 0; made_ < count; ++made_) {
      const std::string text(size, static_cast<char>('a' + made_ % 26));
      co_yield text;
    }
  }
  Generator<int> relay(const Channel<int>& from) {
    const Counted counted(running_);
    while (const std::optional<int> item = co_await from.async_receive()) {
      if (*item < 0) throw std::runtime_error("a negative number");
      co_yield *item;
    }
  }
  Generator<int> doubled(int end) {
    Generator<int> inner = numbers_below(end);
    while (const std::optional<int> number = co_await inner.next()) co_yield 2 * *number;
  }
  Generator<Ref<int>> refs(const Actor<Probe>& probe, int count) {
    for (int number = 0; number < count; ++number) co_yield probe.call<&Probe::echo>(number);
  }
  /// Its first incarnation dies after `early` items.
  Generator<int> fragile(int early) {
    for (int number = 0; number < 5; ++number) {
      if (number == early && self().incarnation == 0) std::raise(SIGKILL);
      co_yield number;
    }
  }
  Async<int> sum_of(const Actor<Source>& other, int end) {
    const Stream<int> stream = other.call<&Source::doubled>(end);
    int sum = 0;
    while (const std::optional<int> number = co_await stream.next()) sum += *number;
    co_return sum;
  }
  void read_one(const Actor<Source>& other) {
    kept_ = other.call<&Source::texts>(1'000'000, 1);
    kept_.next().get();
  }

  [[nodiscard]] int made() const { return made_; }
  [[nodiscard]] int running() const { return running_; }
  [[nodiscard]] int pid() const { return getpid(); }

 private:
  struct Counted {
    explicit Counted(int& counter) : count(++counter) {}
    ~Counted() { --count; }
    int& count;
  };

  int made_ = 0;
  int running_ = 0;
  Stream<std::string> kept_;
};
// NOLINTEND(readability-convert-member-functions-to-static)
RLRUN_ACTOR(Source, texts, relay, doubled, refs, fragile, sum_of, read_one, made, running, pid);

template <class T>
std::vector<T> items_of(const Stream<T>& stream) {
  std::vector<T> items;
  for (T& item : stream) items.push_back(std::move(item));
  return items;
}

bool runs(const Actor<Source>& source, int generators) {
  return eventually([&] { return source.call<&Source::running>().get(kPatience) == generators; });
}

TEST(Streams, C7_ItemsArriveInOrderAndOnceAlsoOnAnotherNode) {
  if (ran_in({.nodes = 2})) return;
  for (const Node& node : nodes()) {
    const auto source = spawn<Source>({.on = node});
    for (const auto& [count, size] : {std::pair(0, kKiB), {3000, 1}, {40, 300 * kKiB}}) {
      int index = 0;
      for (const std::string& text : source.call<&Source::texts>(count, size)) {
        ASSERT_TRUE(text == std::string(size, static_cast<char>('a' + index++ % 26)));
      }
      EXPECT_EQ(index, count);
    }
  }
}

TEST(Streams, C7_AGeneratorRunsOnlyAWindowAheadByItemsAndByBytes) {
  for (const auto& [size, window] : {std::pair(kKiB, 256), {kMiB, 4}}) {
    const auto source = spawn<Source>({.on = self().node});
    const std::size_t stored = stored_bytes(self().node);
    auto stream = std::optional(source.call<&Source::texts>(1'000'000, size));
    ASSERT_TRUE(eventually([&] { return source.call<&Source::made>().get() == window - 1; }));
    std::this_thread::sleep_for(100ms);
    EXPECT_EQ(source.call<&Source::made>().get(), window - 1);
    if (size == kMiB) {
      EXPECT_GE(stored_bytes(self().node), stored + 4 * kMiB);
    }
    stream.reset();
    EXPECT_TRUE(runs(source, 0));
    EXPECT_TRUE(eventually([&] { return stored_bytes(self().node) <= stored; }));
  }
}

TEST(Streams, C7_AnExceptionFollowsTheItemsBeforeIt) {
  const auto items = channel<int>({.capacity = 3});
  for (const int item : {1, 2, -1}) items.send(item);
  const auto source = spawn<Source>({});
  const auto stream = source.call<&Source::relay>(items);
  ASSERT_TRUE(runs(source, 0));
  EXPECT_EQ(stream.next().get(kPatience), 1);
  EXPECT_EQ(stream.next().get(kPatience), 2);
  for (int again = 0; again < 2; ++again) {
    EXPECT_THAT(error_of<RemoteError>([&] { stream.next().get(kPatience); }),
                AllOf(HasSubstr("Source::relay in "), HasSubstr("a negative number")));
  }
}

TEST(Streams, C7_AWaitThatEndsWithoutAnItemLosesNone) {
  const auto items = channel<int>({.capacity = 4});
  const auto stream = spawn<Source>({}).call<&Source::relay>(items);
  EXPECT_THAT(error_of<Timeout>([&] { stream.next().get(10ms); }), HasSubstr("Source::relay on"));
  EXPECT_EQ(sync_wait(when_any(stream.next(), sleep(1ms))), 1);
  for (const int item : {1, 2, 3}) items.send(item);
  items.close();
  EXPECT_EQ(sync_wait(when_any(stream.next(), sleep(1h))), 0);
  const std::vector ahead{stream.next(), stream.next()};
  EXPECT_THAT(get(ahead, kPatience), ElementsAre(1, 2));
  EXPECT_THAT(items_of(stream), ElementsAre(3));
}

TEST(Streams, C7_AWaitForSeveralRefsThatFailsLosesNone) {
  const auto items = channel<int>({.capacity = 4});
  const auto stream = spawn<Source>({}).call<&Source::relay>(items);
  const std::vector kept{stream.next(), stream.next()};
  EXPECT_THROW(get(kept, 10ms), Timeout);
  for (const int item : {1, 2, 3}) items.send(item);
  items.close();
  const Ref<std::optional<int>> broken = Promise<std::optional<int>>().ref();
  EXPECT_THROW(get(std::vector{stream.next(), broken}), Error);
  EXPECT_THROW(sync_wait(when_all(std::vector{stream.next(), stream.next(), broken})), Error);
  EXPECT_THAT(items_of(stream), ElementsAre(1, 2, 3));
}

TEST(Streams, C7_AFetchThatTimesOutLosesNone) {
  if (ran_in({.nodes = 2})) return;
  const auto stream = spawn<Source>({.on = nodes()[1]}).call<&Source::texts>(2, 20 * kMiB);
  ASSERT_EQ(wait(std::vector{stream.next()}, 1, kPatience).ready.size(), 1);
  EXPECT_THAT(error_of<Timeout>([&] { stream.next().get(0s); }), HasSubstr("an object of"));
  EXPECT_EQ(stream.next().get(kPatience).value().front(), 'a');
}

TEST(Streams, C7_MergingTwoGivesEachItemOnce) {
  const auto streams = spawn_group<Source>(2, {}).call_all<&Source::doubled>(300);
  std::vector heads{streams[0].next(), streams[1].next()};
  std::array<int, 2> expected{};
  const Ref<std::optional<int>> never = Ref<std::optional<int>>(sleep(forever).future());
  while (expected != std::array{600, 600}) {
    const std::size_t index = sync_wait(when_any(heads, kPatience));
    ASSERT_EQ(std::exchange(heads[index], streams[index].next()).get(), expected.at(index));
    expected.at(index) += 2;
    if (expected.at(index) == 600) heads[index] = never;
  }
}

TEST(Streams, C7_OneIsRetriedOnlyBeforeItsFirstItem) {
  const Options options{.on = self().node, .supervisor = supervise({}), .retry = true};
  EXPECT_THAT(items_of(spawn<Source>(options).call<&Source::fragile>(0)),
              ElementsAre(0, 1, 2, 3, 4));
  const auto stream = spawn<Source>(options).call<&Source::fragile>(2);
  EXPECT_EQ(stream.next().get(kPatience), 0);
  EXPECT_EQ(stream.next().get(kPatience), 1);
  EXPECT_THAT(error_of<Restarted>([&] { stream.next().get(kPatience); }), HasSubstr("SIGKILL"));
}

TEST(Streams, CancellingStopsAGeneratorThatAwaits) {
  const auto source = spawn<Source>({});
  const auto stream = source.call<&Source::relay>(channel<int>({}));
  ASSERT_TRUE(runs(source, 1));
  stream.cancel();
  EXPECT_THROW(stream.next().get(kPatience), Cancelled);
  EXPECT_TRUE(runs(source, 0));
}

TEST(Streams, TheReadersDeathStopsTheGenerator) {
  const auto source = spawn<Source>({.on = self().node});
  const auto reader = spawn<Source>({.on = self().node});
  reader.call<&Source::read_one>(source).get(kPatience);
  ASSERT_TRUE(runs(source, 1));
  reader.kill();
  EXPECT_TRUE(runs(source, 0));
}

TEST(Streams, TheCallLimitCoversTheWholeStream) {
  const auto source = spawn<Source>({.call_limit = 300ms});
  const auto stream = source.call<&Source::relay>(channel<int>({}));
  EXPECT_THROW(stream.next().get(kPatience), Overdue);
  EXPECT_TRUE(runs(source, 0));
}

TEST(Streams, CoroutinesGroupsAndTasksHaveThem) {
  const auto sources = spawn_group<Source>(2, {});
  EXPECT_EQ(sources[0].call<&Source::sum_of>(sources[1], 1000).get(kPatience), 999'000);
  EXPECT_EQ(sources[0].call<&Source::sum_of>(sources[0], 1000).get(kPatience), 999'000);
  EXPECT_THAT(items_of(sources.call_any<&Source::doubled>(3)), ElementsAre(0, 2, 4));
  for (const Stream<int>& each : sources.call_all<&Source::doubled>(2)) {
    EXPECT_THAT(items_of(each), ElementsAre(0, 2));
  }
  EXPECT_THAT(items_of(task<&numbers_below>(3)), ElementsAre(0, 1, 2));
}

TEST(Streams, AnItemWaitsForTheRefsInIt) {
  const auto refs = items_of(spawn<Source>({}).call<&Source::refs>(spawn<Probe>({}), 3));
  EXPECT_THAT(get(refs, kPatience), ElementsAre(0, 1, 2));
}

}  // namespace
}  // namespace rlrun::test
