#include "actors/holder.hpp"
#include "actors/probe.hpp"

namespace rlrun::test {
namespace {

class Account {
 public:
  struct State {
    std::vector<int> entries;
    std::string ballast;
    std::optional<Ref<Buffer>> object;
  };

  explicit Account(std::size_t ballast = 0) { state_.ballast.resize(ballast); }

  std::size_t add(int entry) {
    state_.entries.push_back(entry);
    return state_.entries.size();
  }
  /// It dies of it after the change, and before the snapshot.
  std::size_t add_and_crash(int entry, int times) {
    add(entry);
    if (self().incarnation < times) std::raise(SIGKILL);
    return state_.entries.size();
  }
  void add_and_throw(int entry) { throw std::runtime_error(std::to_string(add(entry))); }
  void make(std::size_t size) { state_.object = make_object(1, size); }
  [[nodiscard]] bool check() const { return is_intact(1, state_.object.value().get()); }
  [[nodiscard]] std::vector<int> entries() const { return state_.entries; }
  [[nodiscard]] int pid() const { return getpid(); }

  [[nodiscard]] State save() const {
    if (std::ranges::count(state_.entries, -1) > 0) throw std::runtime_error("no negative entries");
    return state_;
  }
  void restore(State state) { state_ = std::move(state); }

 private:
  State state_;
};
RLRUN_ACTOR(Account, add, add_and_crash, add_and_throw, make, check, entries, pid);

Options durable(Where on = {}) {
  return {.on = std::move(on),
          .supervisor = supervise({.max_restarts = 1000, .backoff = 0s}),
          .retry = true,
          .snapshot = true};
}

TEST(Snapshots, C3_EachCallTakesEffectOnceHoweverItsActorIsKilled) {
  for (const std::size_t ballast : {std::size_t{0}, 100 * kKiB}) {
    const auto account = spawn<Account>(durable(), ballast);
    std::vector<int> expected;
    for (int round = 0; round < 20; ++round) {
      const int pid = account.call<&Account::pid>().get(kPatience);
      std::vector<Ref<std::size_t>> counts;
      while (counts.size() < 30) {
        counts.push_back(account.call<&Account::add>(expected.emplace_back(expected.size())));
      }
      counts[round].get(kPatience);
      ::kill(pid, SIGKILL);
      EXPECT_EQ(get(counts, kPatience).back(), expected.size());
      ASSERT_TRUE(eventually([&] { return !is_running(pid); }));
    }
    EXPECT_EQ(account.call<&Account::entries>().get(kPatience), expected);
  }
}

TEST(Snapshots, C3_ACallThatWasRunningAtThreeDeathsFailsAndLeavesNoTrace) {
  const auto account = spawn<Account>(durable());
  const auto before = account.call<&Account::add_and_crash>(1, 2);
  const auto poison = account.call<&Account::add_and_crash>(2, 100);
  const auto after = account.call<&Account::add>(3);
  EXPECT_EQ(before.get(kPatience), 1);
  EXPECT_THAT(error_of<Restarted>([&] { poison.get(kPatience); }),
              HasSubstr("running at 3 deaths"));
  EXPECT_EQ(after.get(kPatience), 2);
}

TEST(Snapshots, WhatACallChangedBeforeItThrewIsKept) {
  const auto account = spawn<Account>(durable());
  EXPECT_THROW(account.call<&Account::add_and_throw>(7).get(kPatience), RemoteError);
  account.restart().get(kPatience);
  EXPECT_THAT(account.call<&Account::entries>().get(kPatience), ElementsAre(7));
}

TEST(Snapshots, O1_TheirObjectsOutliveTheNodeAndGoWithTheActor) {
  if (ran_in({.nodes = 2})) return;
  const auto account = spawn<Account>(durable(nodes()[1]), kMiB).pinned();
  account.call<&Account::make>(8 * kMiB).get(kPatience);
  ::kill(daemon_pid(1), SIGKILL);
  EXPECT_THROW(for (;;) account.call<&Account::check>().get(kPatience), Restarted);
  const auto again = find<Account>(account.name()).value();
  EXPECT_TRUE(again.call<&Account::check>().get(kPatience));
  const std::size_t before = stored_bytes(nodes()[0]);
  again.kill();
  EXPECT_TRUE(eventually([&] { return stored_bytes(nodes()[0]) <= before - 9 * kMiB; }));
}

TEST(Snapshots, ASaveThatThrowsIsADeath) {
  const auto account = spawn<Account>({.supervisor = supervise({}), .snapshot = true});
  account.call<&Account::add>(1).get(kPatience);
  EXPECT_THAT(error_of<Restarted>([&] { account.call<&Account::add>(-1).get(kPatience); }),
              HasSubstr("failed to save its snapshot: no negative entries"));
  EXPECT_THAT(account.call<&Account::entries>().get(kPatience), ElementsAre(1));
}

TEST(Snapshots, MisuseIsExplained) {
  EXPECT_THAT(error_of<Error>([] { spawn<Probe>({.snapshot = true}); }), HasSubstr("State save()"));
  EXPECT_THAT(error_of<Error>([] { spawn<Account>({.snapshot = true, .concurrency = 2}); }),
              HasSubstr("concurrency of 1"));
}

}  // namespace
}  // namespace rlrun::test
