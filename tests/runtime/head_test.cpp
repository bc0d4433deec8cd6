// The head's real services, with links in memory and time moved by hand.
#include "runtime/head/control.hpp"
#include "runtime/head/directory.hpp"
#include "runtime/memory_links.hpp"
#include "runtime/node/lease.hpp"
#include "support/basics.hpp"

namespace rlrun::test {
namespace {

using testing::SizeIs;
using wire::Message;

class Head : public testing::Test {
 protected:
  static void describe_node(wire::Join::Builder join, std::uint64_t id) {
    wire::write(join.initNode(), Node{"node" + std::to_string(id), {}, {}, id});
    join.setHostsHead(id == 1);
  }

  void pass(Duration time) {
    for (; time > Duration::zero(); time -= 100ms) {
      host_.advance(100ms);
      host_.run();
    }
  }

  /// A driver with one supervised actor.
  void start_driver() {
    driver_.send([](wire::Builder message) { message.setOpenDriver(""); });
    const auto id = driver_.take(Message::DRIVER).at(0)->getDriver().getId();
    driver_.send([](wire::Builder message) { message.initProgram(); });
    driver_.send([&](wire::Builder message) {
      auto spec = message.initSupervise();
      spec.setDriver(id);
      spec.setId(7);
      spec.setMaxRestarts(3);
      spec.setWithin(Duration(1h).count());
      spec.setBackoff(Duration(1s).count());
    });
    driver_.send([&](wire::Builder message) {
      auto spawn = message.initSpawn();
      spawn.setDriver(id);
      spawn.initActors(1).set(0, 9);
      spawn.setConstructor(1);
      spawn.setSupervisor(7);
    });
  }

  MemoryLinks links_;
  service::Host host_{links_, service::Host::Mode::by_hand};
  head::Directory directory_{host_.add_service()};
  head::Control control_{
      host_.add_service(), {.id = ClusterId{1}, .name = "test", .node_timeout = 10s}, directory_};
  Peer driver_{host_, link::Target::control};
  Peer daemon_{host_, link::Target::control};
};

TEST_F(Head, TheFirstRestartIsAtOnceAndLaterOnesBackOff) {
  daemon_.send([](wire::Builder message) { describe_node(message.initJoin(), 1); });
  start_driver();
  ASSERT_THAT(daemon_.take(Message::START_WORKER), SizeIs(1));
  for (const Duration wait : {0s, 1s, 2s}) {
    daemon_.send([](wire::Builder message) {
      message.initWorkerReport().setActor(9);
      message.getWorkerReport().initExited();
    });
    pass(wait - 100ms);
    EXPECT_THAT(daemon_.take(Message::START_WORKER), IsEmpty());
    pass(100ms);
    EXPECT_THAT(daemon_.take(Message::START_WORKER), SizeIs(1));
  }
}

struct Tenant final : node::Lease::Listener {
  void on_joined(LinkId /*head*/, wire::Kept<wire::ClusterInfo> /*cluster*/) override {}
  void on_head_message(wire::Kept<Message> message) override {
    starts += message->isStartWorker() ? 1 : 0;
  }
  void on_end(const std::optional<std::string>& /*failure*/) override { ended = true; }

  int starts = 0;
  bool ended = false;
};

TEST_F(Head, S3_ASilentNodesActorMovesAtTheTimeoutAndALiveNodeStays) {
  daemon_.send([](wire::Builder message) { describe_node(message.initJoin(), 1); });
  start_driver();
  Tenant tenant;
  node::Lease lease(host_.add_service(), tenant);
  wire::FrameBuilder frame;
  const auto join = frame.root<wire::Join>();
  describe_node(join, 2);
  lease.join({}, join.asReader());

  pass(9900ms);
  EXPECT_EQ(tenant.starts, 0);
  pass(300ms);
  EXPECT_EQ(tenant.starts, 1);
  pass(60s);
  EXPECT_FALSE(tenant.ended);
}

TEST_F(Head, O1_ADeadSendersObjectWaitsForItsReceiver) {
  Peer store(host_, link::Target::directory);
  Peer sender(host_, link::Target::directory);
  Peer receiver(host_, link::Target::directory);
  store.send([](wire::Builder message) { message.initStoreInfo().setNode(1); });
  for (const int id : {5, 6}) {
    sender.send([&](wire::Builder message) {
      message.initAnnounce().setNode(1);
      message.getAnnounce().initObject().setId(id);
    });
  }
  sender.close();
  pass(head::Directory::kGraceAfterDeath / 2);
  receiver.send([](wire::Builder message) { message.initHold(1).set(0, 5); });
  pass(head::Directory::kGraceAfterDeath);
  const auto freed = store.take(Message::FREE);
  ASSERT_THAT(freed, SizeIs(1));
  EXPECT_EQ(freed[0]->getFree(), 6);
}

TEST(Copies, ReadersThatComeTogetherFormAChain) {
  head::Copies copies(NodeId{1});
  for (const int reader : {2, 3, 4, 5}) {
    EXPECT_EQ(copies.choose_source(NodeId(reader), {}), NodeId(reader - 1));
  }
  // Never a reader that comes later in the chain, which would wait for this one.
  EXPECT_EQ(copies.choose_source(NodeId{3}, {NodeId{2}}), NodeId{1});
  copies.remove(NodeId{1});
  EXPECT_EQ(copies.choose_source(NodeId{4}, {}), std::nullopt);
}

TEST(RestartPolicy, TheBudgetCountsOnlyRecentRestarts) {
  head::RestartPolicy policy({.max_restarts = 1, .within = 60s});
  policy.add(ActorId{1});
  EXPECT_TRUE(policy.on_death(ActorId{1}, TimePoint{}).has_value());
  EXPECT_FALSE(policy.on_death(ActorId{1}, TimePoint{} + 59s).has_value());
  EXPECT_TRUE(policy.on_death(ActorId{1}, TimePoint{} + 60s).has_value());
}

}  // namespace
}  // namespace rlrun::test
