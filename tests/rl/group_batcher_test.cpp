#include "rl/rollout/group_batcher.hpp"

#include "driver/driver.hpp"
#include "rl/models.hpp"
#include "rl/rollout/engine.hpp"

namespace rlrun::test {
namespace {

using Batch = std::vector<rl::Episode*>;
using Generate = std::function<void(const Batch&)>;

void say_seven(const Batch& episodes) {
  for (rl::Episode* episode : episodes) episode->turns.push_back({true, 0, "7", {7}});
}

std::vector<rl::Episode> play_group(std::size_t size,
                                    const rl::GroupBatcher::Environment& environment,
                                    const Generate& generate) {
  const rl::GroupBatcher::Generate later = [&](const Batch& batch) -> Async<> {
    co_await sleep(1ms);
    generate(batch);
  };
  return sync_wait(rl::GroupBatcher(0, size, 1).run(environment, later));
}

std::vector<rl::Episode> on_threads(std::size_t size, const rl::detail::Play& play,
                                    const Generate& generate) {
  const ThreadPool threads(size);
  return play_group(size, {.blocking = &play, .threads = &threads}, generate);
}

std::vector<rl::Episode> as_coroutines(std::size_t size, const rl::detail::AsyncPlay& play,
                                       const Generate& generate) {
  return play_group(size, {.coroutine = &play}, generate);
}

TEST(GroupBatcher, R4_ABatchHasEveryEpisodeThatGoesOnHoweverSlowItsTools) {
  std::atomic<int> begun = 0;
  std::vector<std::size_t> batches;
  const Generate generate = [&](const Batch& batch) {
    batches.push_back(batch.size());
    say_seven(batch);
  };
  const auto expect_batches = [&](const std::vector<rl::Episode>& episodes) {
    EXPECT_THAT(std::exchange(batches, {}), ElementsAre(3, 2, 1));
    const rl::Episode longest = std::ranges::max(episodes, {}, &rl::Episode::policy_tokens);
    EXPECT_EQ(longest.turns.size(), 6);
    begun = 0;
  };
  const auto blocking_play = [&](rl::Dialogue& dialogue) {
    for (int turns = begun++; turns > 0; --turns) {
      std::this_thread::sleep_for(dialogue.seed() % 5 * 1ms);
      dialogue.observe("1=");
      EXPECT_EQ(dialogue.generate(), "7");
    }
  };
  expect_batches(on_threads(4, blocking_play, generate));
  const auto async_play = [&](rl::AsyncDialogue& dialogue) -> Async<> {
    for (int turns = begun++; turns > 0; --turns) {
      co_await sleep(dialogue.seed() % 5 * 1ms);
      dialogue.observe("1=");
      const std::string said = co_await dialogue.generate();
      EXPECT_EQ(said, "7");
    }
  };
  expect_batches(as_coroutines(4, async_play, generate));
}

TEST(GroupBatcher, TheFirstErrorEndsTheWholeGroup) {
  std::atomic<int> begun = 0;
  const auto play = [&](rl::Dialogue& dialogue) {
    if (++begun == 3) throw Error("the tool broke");
    for (dialogue.observe("1=");;) dialogue.generate();
  };
  const auto async_play = [&](rl::AsyncDialogue& dialogue) -> Async<> {
    co_await sleep(1ms);
    if (++begun == 3) throw Error("the tool broke");
    for (dialogue.observe("1=");;) co_await dialogue.generate();
  };
  const Generate broken = [](const Batch& /*batch*/) { throw Error("the engine broke"); };
  EXPECT_EQ(error_of<Error>([&] { on_threads(4, play, say_seven); }), "the tool broke");
  EXPECT_EQ(error_of<Error>([&] { on_threads(4, play, broken); }), "the engine broke");
  begun = 0;
  EXPECT_EQ(error_of<Error>([&] { as_coroutines(4, async_play, say_seven); }), "the tool broke");
  EXPECT_EQ(error_of<Error>([&] { as_coroutines(4, async_play, broken); }), "the engine broke");
  EXPECT_THAT(error_of<Error>([] { on_threads(1, &rl::Dialogue::generate, say_seven); }),
              HasSubstr("must begin with `observe`"));
}

TEST(GroupBatcher, AThousandCoroutinesWaitTogetherWithoutAThread) {
  const auto threads = [] {
    const std::filesystem::directory_iterator all("/proc/self/task");
    return std::distance(begin(all), end(all));
  };
  const auto before = threads();
  Promise<> all_wait;
  int waiting = 0;
  const auto play = [&](rl::AsyncDialogue& dialogue) -> Async<> {
    dialogue.observe("1=");
    co_await dialogue.generate();
    if (++waiting == 1024) {
      EXPECT_LE(threads(), before);
      all_wait.set();
    }
    co_await all_wait.ref();
    co_await dialogue.generate();
  };
  for (const rl::Episode& episode : as_coroutines(1024, play, say_seven)) {
    ASSERT_EQ(episode.policy_tokens(), 2);
  }
}

TEST(GroupBatcher, ACoroutineThatNeverAwaitsItsTurnIsAnError) {
  const rl::Engine engine({{.group_size = 2}}, rl::make_tokenizer(toy_model(), {}),
                          {[] { return rl::AsyncSampler(); }});
  const rl::detail::AsyncPlay play = [](rl::AsyncDialogue& dialogue) -> Async<> {
    dialogue.observe("1=");
    std::ignore = dialogue.generate();
    co_return;
  };
  EXPECT_THAT(error_of<Error>([&] { sync_wait(engine.play_group({}, {}, {.coroutine = &play})); }),
              HasSubstr("does `play` co_await"));
}

struct SlowTools {
  /// Each of three episodes sends 0 when its tool begins, and 1 when that sees a cancellation.
  static void play(const Channel<int>& progress) {
    const auto use_tool = [&](rl::Dialogue& /*dialogue*/) {
      progress.send(0);
      progress.send(eventually(cancelled) ? 1 : -1);
    };
    on_threads(3, use_tool, say_seven);
  }
};
RLRUN_ACTOR(SlowTools, play);

TEST(GroupBatcher, ABlockingEnvironmentSeesTheCancellationOfItsCall) {
  const auto progress = channel<int>({.capacity = 6});
  const auto call = spawn<SlowTools>({}).call<&SlowTools::play>(progress);
  for (int episode = 0; episode < 3; ++episode) ASSERT_EQ(progress.receive(kPatience), 0);
  call.cancel();
  for (int episode = 0; episode < 3; ++episode) EXPECT_EQ(progress.receive(2 * kPatience), 1);
}

}  // namespace
}  // namespace rlrun::test
