// What a worker and the head keep of callers and nodes that have gone.
#include "runtime/head_by_hand.hpp"
#include "runtime/refs/reply_cache.hpp"
#include "support/basics.hpp"

namespace rlrun::test {
namespace {

/// A reply cache, with a clock that is moved by hand and a directory that knows who is alive.
class GoneCallers : public testing::Test, link::Io {
 protected:
  static constexpr Duration kRetention = 35s;

  /// Returns whether the caller's first request counts as new.
  bool call_and_leave(std::uint64_t client, std::uint64_t attempt = 1) {
    const LinkId link{++last_link_};
    cache_.admit(link, *wire::build<wire::Message>([&](wire::Builder message) {
                   auto introduction = message.initIntroduction();
                   introduction.setClient(client);
                   introduction.setAttempt(attempt);
                   introduction.setResumes(true);
                   introduction.setIsDriver(client % 2 == 0);
                 }));
    const auto call = cache_.admit(link, *wire::build<wire::Message>([](wire::Builder message) {
                                     message.setRequest(1);
                                     message.initCall();
                                   }));
    if (call) cache_.answer(*call, {});
    cache_.on_closed(link);
    return call.has_value();
  }
  void pass(Duration time) {
    now_ += time;
    while (!due_.empty() && due_.begin()->first <= now_) due_.extract(due_.begin()).mapped()();
  }

  std::set<std::uint64_t> alive_;
  IdSource ids_{1};
  link::RpcClient directory_{*this, {}, link::Target::directory, ""};
  refs::ReplyCache cache_{*this, directory_, ids_, kRetention};

 private:
  static constexpr LinkId kToDirectory{1};

  LinkId connect(const Address& /*address*/, link::Target /*target*/,
                 link::Handler& handler) override {
    asker_ = &handler;
    return kToDirectory;
  }
  void send_frame(LinkId link, std::span<const std::byte> frame) override {
    if (link != kToDirectory) return;
    const auto asked = wire::keep(wire::FrameReader(frame).root());
    post([this, asked] {
      asker_->on_message(kToDirectory, *wire::build<wire::Message>([&](wire::Builder answer) {
                           answer.setRequest(asked->getRequest());
                           answer.setEnded(!alive_.contains(asked->getHasEnded()));
                         }));
    });
  }
  void accept(link::Target /*target*/, link::Handler& /*handler*/) override {}
  void close(LinkId /*link*/) override {}
  [[nodiscard]] TimePoint now() const override { return now_; }
  void after(Duration delay, Action action) override {
    due_.emplace(now_ + delay, std::move(action));
  }
  void post(Action action) override { after({}, std::move(action)); }

  TimePoint now_{};
  std::multimap<TimePoint, Action> due_;
  link::Handler* asker_ = nullptr;
  std::uint64_t last_link_ = 1;
};

TEST_F(GoneCallers, AMillionLeaveNothingBehind) {
  std::size_t warm = 0;
  for (std::uint64_t client = 1; client <= 1'000'000; ++client) {
    ASSERT_TRUE(call_and_leave(client));
    pass(1s);
    if (client == 10'000) warm = memory_figure(getpid(), "RssAnon");
  }
  EXPECT_LT(memory_figure(getpid(), "RssAnon"), warm + 512 * kKiB);
  pass(kRetention);
  EXPECT_EQ(cache_.callers(), 1000) << "only the last drivers are kept";
}

TEST_F(GoneCallers, C3_ADriverThatWakesUpAfterItsEndCannotRepeatACall) {
  ASSERT_TRUE(call_and_leave(8));
  pass(kRetention);
  EXPECT_FALSE(call_and_leave(8, 2));
}

TEST_F(GoneCallers, C3_OneThatIsStillAliveCannotRepeatACall) {
  alive_ = {7};
  ASSERT_TRUE(call_and_leave(7));
  for (int round = 0; round < 3; ++round) pass(kRetention);
  EXPECT_FALSE(call_and_leave(7, 2));
  alive_.clear();
  pass(kRetention);
  EXPECT_EQ(cache_.callers(), 0);
}

class GoneNodes : public testing::Test, head::JournalStorage {
 protected:
  wire::Kept<wire::Message> join(std::uint64_t node, bool again = false) {
    return head_->ask(
        [&](wire::Builder message) {
          auto join = message.initJoin();
          join.initNode().setId(node);
          join.setLauncher(node);
          join.setHostsHead(node == 1);
          join.setAgain(again);
        },
        LinkId{again ? 0x10000 + node : node});
  }
  void leave(std::uint64_t node) {
    head_->ask([](wire::Builder message) { message.setDepart(); }, LinkId{node});
  }
  std::size_t listed() {
    const auto answer = head_->ask([](wire::Builder message) { message.setGetStatus(); });
    return answer->getStatus().getNodes().size();
  }
  void restart_head() { head_.emplace(static_cast<head::JournalStorage&>(*this)).pass({}); }

  std::map<std::pair<std::uint16_t, std::uint64_t>, Row> rows_;
  std::optional<HeadByHand> head_;

 private:
  void SetUp() override { restart_head(); }
  std::vector<Row> read() override {
    std::vector<Row> all;
    all.reserve(rows_.size());
    for (const auto& [key, row] : rows_) all.push_back(row);
    return all;
  }
  void write(const std::vector<Row>& rows) override {
    for (const Row& row : rows) {
      rows_[{row.kind, row.id}] = row;
      if (row.bytes.empty()) rows_.erase({row.kind, row.id});
    }
  }
};

TEST_F(GoneNodes, S2_OnlyTheLastHundredAreKeptAndAForgottenOneCannotComeBack) {
  ASSERT_TRUE(join(1)->isCluster());
  for (std::uint64_t node = 3; node < 1000; node += 2) {
    ASSERT_TRUE(join(node)->isCluster());
    leave(node);
  }
  EXPECT_EQ(listed(), 101);
  restart_head();
  EXPECT_EQ(listed(), 101);
  EXPECT_TRUE(join(3, true)->isExpelled());
  EXPECT_TRUE(join(1, true)->isCluster());
}

TEST_F(GoneNodes, TheyDoNotCountTowardsTheNodesThatAreAwaited) {
  join(1);
  join(3);
  leave(3);
  const auto two_nodes = [](wire::Builder message) { message.setAwaitNodes(2); };
  EXPECT_EQ(head_->ask(two_nodes), nullptr);
  join(5);
  EXPECT_NE(head_->ask(two_nodes), nullptr);
}

}  // namespace
}  // namespace rlrun::test
