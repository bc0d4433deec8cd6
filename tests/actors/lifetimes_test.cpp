#include <sys/wait.h>

#include <random>
#include <set>

#include "actors/holder.hpp"

namespace rlrun::test {
namespace {

bool stores_come_to(std::size_t bytes) {
  return eventually([&] { return bytes_in_all_stores() == bytes; });
}

/// Returns once the holds of every process that has died so far are gone.
void outwait_the_dead() {
  const Node node = nodes()[0];
  const auto canary = holder_on(node);
  constexpr std::size_t kSize = 64 * kMiB;
  canary.call<&Holder::make>(0, kSize).get();
  canary.kill();
  ASSERT_TRUE(eventually([&] { return stored_bytes(node) < program_bytes() + kSize; }));
}

TEST(Lifetimes, O1_AnObjectOutlivesItsMakerAndGoesWithItsLastRef) {
  const auto maker = holder_on(nodes()[0]);
  const std::size_t empty = bytes_in_all_stores();
  maker.call<&Holder::make>(1, kMiB);
  Ref<Buffer> ref = maker.call<&Holder::give>(1).get();
  maker.kill();
  outwait_the_dead();
  Buffer view = ref.get();
  ref = {};
  EXPECT_EQ(bytes_in_all_stores(), empty + kMiB);
  EXPECT_TRUE(is_intact(1, view));
  view = {};
  EXPECT_TRUE(stores_come_to(empty));
}

TEST(Lifetimes, O1_AConstructorsArgumentLivesAsLongAsItsActorCanRestart) {
  holder_on(nodes()[0]);
  const std::size_t empty = bytes_in_all_stores();
  const auto holder =
      spawn<Holder>({.supervisor = supervise({})}, Holder::Refs{{1, make_object(1, kMiB)}});
  holder.call<&Holder::drop>(1).get();
  outwait_the_dead();
  EXPECT_THROW(holder.call<&Holder::die>().get(), Restarted);
  EXPECT_TRUE(holder.call<&Holder::check>(1).get());
  holder.kill();
  EXPECT_TRUE(stores_come_to(empty));
}

TEST(Lifetimes, O1_WhatNobodyWantsIsFreed) {
  const auto holder = holder_on(nodes().back());
  const std::size_t empty = bytes_in_all_stores();
  std::ignore = allocate(kMiB);
  holder.call<&Holder::make>(1, kMiB);
  holder.call<&Holder::give>(1);
  holder.call<&Holder::drop>(1).get();
  EXPECT_TRUE(stores_come_to(empty));
}

TEST(Lifetimes, O1_HoldsEndWithANodeThatFallsSilent) {
  if (ran_in({.nodes = 2, .flags = {"--node-timeout", "2"}})) return;
  const auto holder = holder_on(nodes()[1]);
  holder.call<&Holder::take>(1, make_object(1, kMiB)).get();
  const int daemon = daemon_pid(1);
  ::kill(daemon, SIGSTOP);
  EXPECT_TRUE(eventually([&] { return stored_bytes(self().node) == program_bytes(); }));
  ::kill(daemon, SIGCONT);
}

TEST(Lifetimes, O1_ADriversHoldsOutliveItsDaemonAndTheHead) {
  if (ran_in({.nodes = 2, .flags = {"--node-timeout", "2"}})) return;
  const auto maker = holder_on(nodes()[1]);
  const Node far = nodes()[1];
  maker.call<&Holder::make>(1, kMiB);
  Ref<Buffer> ref = maker.call<&Holder::give>(1).get();
  maker.call<&Holder::drop>(1).get();
  const std::uint64_t old = self().node.id;
  const int daemon = daemon_pid(0);
  ::kill(daemon, SIGSTOP);
  ASSERT_TRUE(eventually([] { return nodes().size() == 1; }));
  outwait_the_dead();
  kill_head();
  ASSERT_EQ(nodes().size(), 1);
  ::kill(daemon, SIGCONT);
  ASSERT_TRUE(eventually([&] { return self().node.id != old; }));
  EXPECT_TRUE(is_intact(1, ref.get(kPatience)));
  ref = {};
  EXPECT_TRUE(eventually([&] { return stored_bytes(far) == program_bytes(); }));
}

TEST(Lifetimes, O1_AForkedChildCannotWriteIntoALaterObject) {
  const Pipe go = make_pipe();
  const std::size_t before = bytes_in_all_stores();
  pid_t child = 0;
  {
    MutableBuffer old = allocate(kMiB);
    child = fork();
    if (child == 0) {
      wait_readable(go.read.get(), kPatience);
      std::ranges::fill(old.bytes(), std::byte{0xff});
      _exit(0);
    }
  }
  ASSERT_TRUE(stores_come_to(before));
  const Buffer later = make_object(1, kMiB).get();
  write_all(go.write.get(), "!", "cannot wake the child");
  waitpid(child, nullptr, 0);
  EXPECT_TRUE(is_intact(1, later));
}

/// Holders on several nodes, and a model of who holds what.
class Chaos {
 public:
  explicit Chaos(unsigned seed) : random_(seed) {
    const auto keeper = supervise({.max_restarts = 10'000, .backoff = 0ms});
    for (int i = 0; i < 6; ++i) holders_.push_back({spawn<Holder>({.supervisor = keeper})});
  }

  void act() {
    Member& from = holders_[random_() % holders_.size()];
    Member& to = holders_[random_() % holders_.size()];
    if (from.keys.empty() || &from == &to) {
      from.actor.call<&Holder::make>(++last_key_, 70 * kKiB + random_() % (200 * kKiB)).get();
      from.keys.insert(last_key_);
      return;
    }
    const int key = *std::next(from.keys.begin(), static_cast<long>(random_() % from.keys.size()));
    const auto choice = random_() % 10;
    if (choice < 6) return pass(from, to, key, choice);
    if (choice == 6) return kill(from, from.actor.call<&Holder::die>());
    EXPECT_TRUE(from.actor.call<&Holder::check>(key).get());
    from.actor.call<&Holder::drop>(key);
    from.keys.erase(key);
  }

  /// Returns how many were held.
  std::size_t check_and_drop_all() {
    std::size_t count = 0;
    for (Member& holder : holders_) {
      for (const int key : std::exchange(holder.keys, {})) {
        EXPECT_TRUE(holder.actor.call<&Holder::check>(key).get());
        holder.actor.call<&Holder::drop>(key);
        ++count;
      }
    }
    return count;
  }

 private:
  struct Member {
    Actor<Holder> actor;
    std::set<int> keys{};
  };

  static void kill(Member& member, const Ref<void>& fatal_call) {
    EXPECT_THROW(fatal_call.get(), Restarted);
    member.keys.clear();
    std::ignore = member.actor.pinned();
  }

  void pass(Member& from, Member& to, int key, unsigned long way) {
    if (way == 0) from.actor.call<&Holder::pass>(key, to.actor, false).get();
    if (way == 1) from.actor.call<&Holder::pass_boxed>(key, to.actor).get();
    if (way == 2) to.actor.call<&Holder::take>(key, from.actor.call<&Holder::give>(key)).get();
    if (way == 3 || way == 4) {
      from.actor.call<&Holder::send>(key, mailbox_).get();
      if (way == 4) kill(from, from.actor.call<&Holder::die>());
      to.actor.call<&Holder::receive>(key, mailbox_).get();
    }
    if (way == 5) {
      kill(from, from.actor.call<&Holder::pass>(key, to.actor, true));
      ASSERT_TRUE(eventually([&] { return to.actor.call<&Holder::has>(key).get(); }));
    }
    to.keys.insert(key);
  }

  std::mt19937 random_;
  std::vector<Member> holders_;
  Channel<Ref<Buffer>> mailbox_ = channel<Ref<Buffer>>({});
  int last_key_ = 0;
};

TEST(Lifetimes, O1_NoLiveObjectIsLostAmongProcessesKilledAtRandom) {
  if (ran_in({.nodes = 3})) return;
  Chaos chaos(1);
  const std::size_t empty = bytes_in_all_stores();
  for (int round = 0; round < 3; ++round) {
    for (int i = 0; i < 300; ++i) chaos.act();
    outwait_the_dead();
    EXPECT_GT(chaos.check_and_drop_all(), 0);
  }
  EXPECT_TRUE(stores_come_to(empty));
}

}  // namespace
}  // namespace rlrun::test
