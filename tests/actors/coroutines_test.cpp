#include <latch>
#include <set>

#include "actors/probe.hpp"

namespace rlrun::test {
namespace {

std::size_t threads_of(int pid) {
  const std::filesystem::directory_iterator all("/proc/" + std::to_string(pid) + "/task");
  return std::distance(begin(all), end(all));
}

Async<int> at_once(int number) { co_return number; }

Async<int> fail_after(Duration time) {
  co_await sleep(time);
  throw std::runtime_error("out of ink");
}

// NOLINTBEGIN(readability-convert-member-functions-to-static)
class Waiter {
 public:
  /// Stays open until `release`, and returns its argument.
  Async<std::string> hold(const std::string& word) {
    ++open_;
    co_await gate_.ref();
    co_return word;
  }
  void release() { gate_.set(); }

  /// Counts how often another call has run between two of its statements.
  Async<int> watch(int rounds) {
    int intrusions = 0;
    for (int round = 0; round < rounds; ++round) {
      const int mine = ++steps_;
      std::this_thread::sleep_for(100us);
      co_await at_once(0);
      intrusions += steps_ != mine ? 1 : 0;
      co_await sleep(0s);
    }
    co_return intrusions;
  }

  Async<void> doze(const Channel<int>& progress) {
    try {
      co_await progress.async_send(0);
      co_await sleep(1h);
    } catch (const Cancelled&) {
      progress.send(cancelled() ? 1 : -1);
    }
  }
  Async<void> delegate(const Actor<Probe>& to, const Channel<int>& progress) {
    co_await to.call<&Probe::until_cancelled>(progress);
  }
  void share(const Actor<Probe>& from, const Channel<int>& gate) {
    shared_ = from.call<&Probe::when_released>(gate);
  }
  Async<int> await_shared() {
    ++open_;
    co_return co_await shared();
  }
  Async<int> take(const Channel<int>& from) {
    ++open_;
    const std::optional<int> item = co_await from.async_receive();
    co_return item.value_or(-1);
  }
  Async<void> block(const Channel<int>& progress) {
    co_await blocking([&](const std::stop_token& stop) {
      progress.send(0);
      progress.send(eventually([&] { return cancelled() && stop.stop_requested(); }) ? 1 : -1);
    });
  }
  Async<void> ignore_cancellation() {
    for (;;) {
      try {
        co_await sleep(1h);
      } catch (const Cancelled&) {
        continue;
      }
    }
  }
  /// Once cancelled, it needs two turns to end.
  Async<void> unwind_slowly() {
    ++open_;
    co_await blocking([](const std::stop_token& stop) {
      std::ignore = eventually([&] { return stop.stop_requested(); });
      std::this_thread::sleep_for(300ms);
    });
  }
  Async<void> occupy_later(Duration pause, Duration time) {
    co_await sleep(pause);
    occupy(time);
  }
  void occupy(Duration time) const { std::this_thread::sleep_for(time); }

  Async<void> crash(bool in_pool, const std::string& marks) {
    co_await sleep(200ms);
    std::ofstream(marks, std::ios::app) << 'x';
    if (in_pool) co_await blocking([] { std::raise(SIGKILL); });
    std::raise(SIGKILL);
  }
  Async<int> outlast(int incarnation) {
    if (self().incarnation < incarnation) co_await sleep(1h);
    co_return self().incarnation;
  }
  Async<std::size_t> measure(const Actor<Probe>& reader, const std::string& file) {
    const std::string content = co_await reader.call<&Probe::read>(file);
    co_return content.size();
  }
  Async<void> reject() { co_await fail_after(1ms); }

  [[nodiscard]] int open() const { return open_; }
  [[nodiscard]] int pid() const { return getpid(); }
  [[nodiscard]] int incarnation() const { return self().incarnation; }
  [[nodiscard]] int save() const { return open_; }
  void restore(int open) { open_ = open; }

 private:
  [[nodiscard]] Ref<int> shared() const { return shared_; }

  Promise<> gate_;
  Ref<int> shared_;
  int open_ = 0;
  int steps_ = 0;
};
// NOLINTEND(readability-convert-member-functions-to-static)
RLRUN_ACTOR(Waiter, hold, release, watch, doze, delegate, share, await_shared, take, block,
            ignore_cancellation, unwind_slowly, occupy_later, occupy, crash, outlast, measure,
            reject, open, pid, incarnation);

bool has_opened(const Actor<Waiter>& waiter, int count) {
  return eventually([&] { return waiter.call<&Waiter::open>().get(kPatience) == count; });
}

TEST(Coroutines, C7_ThousandsAreOpenOnOneThreadAndKeepTheirArguments) {
  const auto waiter = spawn<Waiter>({});
  const int pid = waiter.call<&Waiter::pid>().get();
  const std::size_t threads = threads_of(pid);
  std::vector<std::string> words;
  std::vector<Ref<std::string>> held;
  while (words.size() < 5000) {
    words.push_back(std::string(words.size() == 7 ? kMiB : 40, 'x') + std::to_string(words.size()));
    held.push_back(waiter.call<&Waiter::hold>(words.back()));
  }
  ASSERT_TRUE(has_opened(waiter, 5000));
  EXPECT_EQ(threads_of(pid), threads);
  waiter.call<&Waiter::release>();
  EXPECT_TRUE(get(held, kPatience) == words);
}

TEST(Coroutines, C7_NoOtherCallRunsBetweenTwoWaits) {
  const auto waiter = spawn<Waiter>({});
  std::vector<Ref<int>> intrusions(8);
  std::ranges::generate(intrusions, [&] { return waiter.call<&Waiter::watch>(50); });
  EXPECT_THAT(get(intrusions, kPatience), testing::Each(0));
}

TEST(Coroutines, CallsBeyondTheLimitWaitInOrder) {
  const auto waiter = spawn<Waiter>({.max_open_calls = 2});
  const auto items = channel<int>({});
  const std::vector taken{waiter.call<&Waiter::take>(items), waiter.call<&Waiter::take>(items)};
  const auto open = waiter.call<&Waiter::open>();
  const auto third = waiter.call<&Waiter::take>(items);
  EXPECT_THROW(open.get(500ms), Timeout);
  items.send(5);
  EXPECT_EQ(open.get(kPatience), 2);
  items.close();
  EXPECT_THAT(get(taken, kPatience), ElementsAre(5, -1));
  EXPECT_EQ(third.get(kPatience), -1);
  EXPECT_THAT(error_of<Error>([] { spawn<Waiter>({.max_open_calls = 0}); }),
              HasSubstr("max_open_calls is from 1 to"));
}

TEST(Coroutines, CallAnyFillsTheOpenCallsOfEveryMember) {
  const auto waiters = spawn_group<Waiter>(2, {.max_open_calls = 21}).pinned();
  const auto group = find_group<Waiter>(waiters[0].name().substr(0, waiters[0].name().find('/')));
  std::vector<Ref<std::string>> held(40);
  std::ranges::generate(held, [&] { return group->call_any<&Waiter::hold>("word"); });
  EXPECT_TRUE(has_opened(waiters[0], 20) && has_opened(waiters[1], 20));
  waiters.call_all<&Waiter::release>();
  EXPECT_THAT(get(held, kPatience), testing::Each("word"));
}

TEST(Coroutines, AnExceptionNamesTheMethodAndTheActorLivesOn) {
  const auto waiter = spawn<Waiter>({});
  EXPECT_THAT(error_of<RemoteError>([&] { waiter.call<&Waiter::reject>().get(kPatience); }),
              AllOf(HasSubstr("Waiter::reject in "), HasSubstr("threw: out of ink")));
  EXPECT_EQ(waiter.call<&Waiter::incarnation>().get(kPatience), 0);
}

TEST(Coroutines, AStoredValueIsAwaitedLikeASmallOne) {
  const Scratch folder;
  const std::string file = folder.write("large", std::string(3 * kMiB, 'x'));
  EXPECT_EQ(spawn<Waiter>({}).call<&Waiter::measure>(spawn<Probe>({}), file).get(kPatience),
            3 * kMiB);
}

TEST(Coroutines, SnapshotsAreRefusedWithTheReason) {
  EXPECT_THAT(error_of<Error>([] { spawn<Waiter>({.snapshot = true}); }),
              AllOf(HasSubstr("could catch a call half done"), HasSubstr("is a coroutine")));
}

/// Cancels a call once it has sent 0, and expects it to send 1.
void expect_to_notice(const std::function<Ref<void>(const Channel<int>&)>& start) {
  const auto progress = channel<int>({.capacity = 2});
  const Ref<void> call = start(progress);
  ASSERT_EQ(progress.receive(kPatience), 0);
  call.cancel();
  EXPECT_EQ(progress.receive(kPatience), 1);
}

TEST(CoroutineCancellation, ItReachesASleepBlockingWorkAndTheAwaitedCall) {
  const auto waiter = spawn<Waiter>({});
  expect_to_notice([&](const auto& progress) { return waiter.call<&Waiter::doze>(progress); });
  expect_to_notice([&](const auto& progress) { return waiter.call<&Waiter::block>(progress); });
  expect_to_notice([&](const auto& progress) {
    return waiter.call<&Waiter::delegate>(spawn<Probe>({}), progress);
  });
}

TEST(CoroutineCancellation, ItSparesACallThatHasAnotherRef) {
  const auto waiter = spawn<Waiter>({.max_open_calls = 2});
  const auto gate = channel<int>({});
  waiter.call<&Waiter::share>(spawn<Probe>({}), gate);
  const auto first = waiter.call<&Waiter::await_shared>();
  ASSERT_TRUE(has_opened(waiter, 1));
  first.cancel();
  const auto second = waiter.call<&Waiter::await_shared>();
  ASSERT_TRUE(has_opened(waiter, 2));  // This call has room only once the first has ended.
  gate.send(9);
  EXPECT_EQ(second.get(kPatience), 9);
}

TEST(CoroutineCancellation, ACancelledReceiveTakesNoItem) {
  const auto waiter = spawn<Waiter>({.max_open_calls = 2});
  const auto items = channel<int>({});
  const auto taken = waiter.call<&Waiter::take>(items);
  ASSERT_TRUE(has_opened(waiter, 1));
  taken.cancel();
  waiter.call<&Waiter::hold>("");
  ASSERT_TRUE(has_opened(waiter, 2));
  items.send(3);
  EXPECT_EQ(items.receive(kPatience), 3);
}

TEST(CoroutineLimits, EachOpenCallHasItsOwn) {
  const auto waiter = spawn<Waiter>({.call_limit = 2s});
  const auto first = waiter.call<&Waiter::hold>("first");
  ASSERT_TRUE(has_opened(waiter, 1));
  std::this_thread::sleep_for(1500ms);
  const auto items = channel<int>({});
  const auto second = waiter.call<&Waiter::take>(items);
  EXPECT_THAT(error_of<Overdue>([&] { first.get(kPatience); }), HasSubstr("Waiter::hold in "));
  items.send(4);
  EXPECT_EQ(second.get(kPatience), 4);
  EXPECT_EQ(waiter.call<&Waiter::incarnation>().get(kPatience), 0);
}

TEST(CoroutineLimits, AnOverdueCallThatAwaitsItsTurnCostsNoRestart) {
  const auto waiter = spawn<Waiter>({.call_limit = 3s});
  const auto held = waiter.call<&Waiter::hold>("");
  ASSERT_TRUE(has_opened(waiter, 1));
  std::this_thread::sleep_for(2s);
  const auto occupied = waiter.call<&Waiter::occupy>(2500ms);
  EXPECT_THROW(held.get(kPatience), Overdue);
  occupied.get(kPatience);
  EXPECT_EQ(waiter.call<&Waiter::incarnation>().get(kPatience), 0);
}

TEST(CoroutineLimits, NorDoesOneWhoseUnwindingAnotherCallDelays) {
  const auto waiter = spawn<Waiter>({.call_limit = 4s});
  const auto overdue = waiter.call<&Waiter::unwind_slowly>();
  ASSERT_TRUE(has_opened(waiter, 1));
  std::this_thread::sleep_for(3s);
  const auto occupied = waiter.call<&Waiter::occupy_later>(1100ms, 1300ms);
  EXPECT_THROW(overdue.get(kPatience), Overdue);
  occupied.get(kPatience);
  EXPECT_EQ(waiter.call<&Waiter::incarnation>().get(kPatience), 0);
}

TEST(CoroutineLimits, S3_OneThatIgnoresItsLimitIsKilled) {
  const auto waiter = spawn<Waiter>({.call_limit = 300ms});
  EXPECT_THROW(waiter.call<&Waiter::ignore_cancellation>().get(kPatience), Overdue);
  EXPECT_EQ(waiter.call<&Waiter::incarnation>().get(kPatience), 1);
}

TEST(CoroutineDeaths, OnlyTheCallThatWasRunningIsBlamedAndTheOthersAreRetried) {
  for (const bool in_pool : {false, true}) {
    const Scratch folder;
    const auto waiter = spawn<Waiter>(
        {.supervisor = supervise({.max_restarts = 9, .backoff = 1ms}), .retry = true});
    const auto bystander = waiter.call<&Waiter::outlast>(3);
    const auto culprit = waiter.call<&Waiter::crash>(in_pool, folder / "marks");
    EXPECT_THAT(error_of<ActorDied>([&] { culprit.get(kPatience); }),
                HasSubstr("Waiter::crash was running at 3 deaths"));
    EXPECT_EQ(bystander.get(kPatience), 3);
    EXPECT_EQ(read_file(folder / "marks"), "xxx");
  }
}

Async<int> count_down(int left);
RLRUN_TASK(count_down);

Async<int> count_down(int left) {
  if (left == 0) co_return 0;
  const TaskOptions all_cpus{.resources = {.cpus = self().node.resources.cpus}, .on = self().node};
  const int rest = co_await task<&count_down>(all_cpus, left - 1);
  co_return rest + 1;
}

TEST(Coroutines, ASuspendedTaskLendsItsCpus) { EXPECT_EQ(task<&count_down>(2).get(kPatience), 2); }

TEST(SyncWait, ALongLoopOfCoroutinesThatNeverSuspendUsesNoStack) {
  const auto add_up = []() -> Async<long> {
    long sum = 0;
    for (int i = 0; i < 500'000; ++i) sum += co_await at_once(1);
    co_return sum;
  };
  EXPECT_EQ(sync_wait(add_up()), 500'000);
}

TEST(SyncWait, WhenAllGivesTheValuesInOrderAndThrowsAtTheFirstError) {
  const auto probes = spawn_group<Probe>(2, {});
  EXPECT_THAT(sync_wait(when_all(probes.scatter<&Probe::echo>(std::vector{4, 5}))),
              ElementsAre(4, 5));
  const std::vector mixed{probes[0].call<&Probe::when_released>(channel<int>({})),
                          probes[1].call<&Probe::reject>("no ink")};
  EXPECT_THAT(error_of<RemoteError>([&] { sync_wait(when_all(mixed)); }), HasSubstr("no ink"));
}

TEST(SyncWait, WhenAnyGivesTheFirstAndLeavesTheOthers) {
  const auto gate = channel<int>({});
  const std::vector slow{spawn<Probe>({}).call<&Probe::when_released>(gate)};
  EXPECT_EQ(sync_wait(when_any(slow[0], sleep(1ms))), 1);
  EXPECT_THAT(error_of<Timeout>([&] { sync_wait(when_any(slow, 10ms)); }),
              HasSubstr("Probe::when_released on "));
  gate.send(6);
  EXPECT_EQ(sync_wait(when_any(slow)), 0);
  EXPECT_EQ(slow[0].get(), 6);
}

TEST(SyncWait, AnExceptionCancelsTheOtherCoroutinesOfAWhenAllAndWaitsForThem) {
  bool has_cleaned_up = false;
  const auto sleeper = [&]() -> Async<int> {
    try {
      co_await sleep(1h);
    } catch (const Cancelled&) {
      has_cleaned_up = true;
    }
    co_return 0;
  };
  std::vector<Async<int>> all;
  all.push_back(sleeper());
  all.push_back(at_once(1));
  all.push_back(fail_after(1ms));
  EXPECT_EQ(error_of<std::runtime_error>([&] { sync_wait(when_all(std::move(all))); }),
            "out of ink");
  EXPECT_TRUE(has_cleaned_up);
}

TEST(SyncWait, ATimeoutCancelsACoroutineBlockingWorkAndACall) {
  EXPECT_EQ(sync_wait(with_timeout(at_once(3), kPatience)), 3);
  EXPECT_THROW(sync_wait(with_timeout(fail_after(1ms), kPatience)), std::runtime_error);
  EXPECT_THROW(sync_wait(with_timeout(fail_after(1h), 10ms)), Timeout);
  const auto until_stopped = [](const std::stop_token& stop) {
    EXPECT_TRUE(eventually([&] { return stop.stop_requested(); }));
  };
  EXPECT_THROW(sync_wait(with_timeout(blocking(until_stopped), 100ms)), Timeout);

  const auto progress = channel<int>({.capacity = 2});
  Ref<void> call = spawn<Probe>({}).call<&Probe::until_cancelled>(progress);
  ASSERT_EQ(progress.receive(kPatience), 0);
  EXPECT_THROW(sync_wait(with_timeout(std::move(call), 10ms)), Timeout);
  EXPECT_EQ(progress.receive(kPatience), 1);
}

TEST(SyncWait, BlockingWorkRunsSideBySideUpToThePoolsSize) {
  const ThreadPool pool(3);
  std::latch together(3);
  std::vector<Async<std::thread::id>> all;
  all.reserve(30);
  for (int i = 0; i < 30; ++i) {
    all.push_back(pool.run([&together, i] {
      if (i < 3) together.arrive_and_wait();
      return std::this_thread::get_id();
    }));
  }
  const std::vector<std::thread::id> threads = sync_wait(when_all(std::move(all)));
  EXPECT_EQ(std::set(threads.begin(), threads.end()).size(), 3);
  EXPECT_THROW(sync_wait(blocking([] { throw std::range_error(""); })), std::range_error);
}

TEST(SyncWait, ACoroutineThatIsEmptyOrAwaitedTwiceIsAnError) {
  const auto twice = []() -> Async<> {
    Async<int> once = at_once(1);
    co_await once;
    co_await once;
  };
  EXPECT_THAT(error_of<Error>([&] { sync_wait(twice()); }), HasSubstr("only once"));
  EXPECT_THAT(error_of<Error>([] { sync_wait(Async<int>()); }), HasSubstr("is empty"));
}

Async<int> branch_without_a_variable() {
  if (co_await at_once(1)) co_return 1;
  co_return 0;
}

TEST(SyncWait, ACoroutineThatGcc12MiscompilesIsAnErrorAndNoCrash) {
  try {
    EXPECT_EQ(sync_wait(branch_without_a_variable()), 1);
  } catch (const Error& error) {
    EXPECT_TRUE(detail::kIsGcc12);
    EXPECT_THAT(error.what(), HasSubstr("put what it awaits into a variable"));
  }
}

TEST(Promises, OneIsSetOnceAndFailsIfItIsDropped) {
  Promise<int> promise;
  const auto echoed = spawn<Probe>({}).call<&Probe::echo>(promise.ref());
  std::jthread([&] { promise.set(8); }).join();
  EXPECT_EQ(echoed.get(kPatience), 8);
  EXPECT_THAT(error_of<Error>([&] { promise.fail("late"); }), HasSubstr("set already"));
  const Ref<int> orphan = Promise<int>().ref();
  EXPECT_THAT(error_of<Error>([&] { orphan.get(kPatience); }), HasSubstr("was destroyed"));
}

TEST(Callbacks, OneMayUseTheRuntimeAndOneThatThrowsHarmsNoOther) {
  const auto probe = spawn<Probe>({});
  const auto gate = channel<int>({});
  const auto released = probe.call<&Probe::when_released>(gate);
  Promise<int> before, after;
  released.on_ready([](const Ref<int>& /*ready*/) { throw std::runtime_error("a bad callback"); });
  released.on_ready(
      [&](const Ref<int>& ready) { before.set(probe.call<&Probe::echo>(ready).get(kPatience)); });
  gate.send(7);
  EXPECT_EQ(before.ref().get(kPatience), 7);
  released.on_ready([&](const Ref<int>& ready) { after.set(ready.get()); });
  EXPECT_EQ(after.ref().get(kPatience), 7);
}

TEST(Callbacks, ARequestToStopIsARef) {
  if (ran_in({})) return;
  const Ref<void> stopping = session().stopping();
  EXPECT_THROW(stopping.get(10ms), Timeout);
  std::raise(SIGTERM);
  stopping.get(kPatience);
  session().stopping().get(0s);
  EXPECT_TRUE(session().stop_requested());
}

TEST(Callbacks, AnErrorIsReadyToo) {
  Promise<std::string> heard;
  spawn<Probe>({}).call<&Probe::reject>("no ink").on_ready(
      [&](const Ref<int>& ready) { heard.set(error_of<RemoteError>([&] { ready.get(); })); });
  EXPECT_THAT(heard.ref().get(kPatience), HasSubstr("no ink"));
}

}  // namespace
}  // namespace rlrun::test
