// The ends of collective services, at moments that real processes cannot be made to hit.
#include "runtime/head/journal/sqlite_storage.hpp"
#include "runtime/head/tables/actor_record.hpp"
#include "runtime/head_by_hand.hpp"
#include "support/basics.hpp"

namespace rlrun::test {
namespace {

class Ranks : public testing::Test, head::JournalStorage {
 protected:
  void start(unsigned count) {
    constexpr std::uint64_t kNode = 1, kDriver = 3;
    head_->ask([&](wire::Builder message) { message.initJoin().initNode().setId(kNode); });
    head_->ask([&](wire::Builder message) { message.initOpenDriver().setClient(kDriver); });
    for (const std::uint64_t client : {kNode, kDriver}) {
      head_->ask(
          [&](wire::Builder message) {
            message.initIntroduction().setClient(client);
            message.getIntroduction().setAttempt(1);
          },
          LinkId{client});
    }
    head_->ask([](wire::Builder message) { message.initProgram(); }, LinkId{kDriver});
    head_->ask(
        [&](wire::Builder message) {
          auto spawn = message.initSpawn();
          spawn.setDriver(1);
          spawn.setConstructor(1);
          spawn.setGrouped(true);
          spawn.setCollective(true);
          spawn.initService();
          wire::write(spawn.initRequest(), placement::Request{});
          auto ids = spawn.initActors(count);
          for (unsigned rank = 0; rank < count; ++rank) ids.set(rank, id_of(rank));
        },
        LinkId{kDriver});
    report(0, [](auto to) { to.initStarted().setPort(1); });
  }

  void finish(unsigned rank) {
    report(rank, [](auto to) { to.setFinished(); });
  }
  void die(unsigned rank) {
    report(rank, [](auto to) { to.initExited(); });
  }

  /// The head dies once it has written the first thing that `cause` makes it write.
  void restart_head_during(const Action& cause) {
    writes_left_ = 1;
    cause();
    writes_left_.reset();
    head_.emplace(disk());
    head_->pass({});
  }

  std::vector<head::Phase> phases() {
    const auto answer = head_->ask([](wire::Builder message) { message.setGetStatus(); });
    std::vector<head::Phase> all;
    for (const auto actor : answer->getStatus().getActors()) all.push_back(actor.getPhase());
    return all;
  }

 private:
  static std::uint64_t id_of(unsigned rank) { return 1001 + 1000 * std::uint64_t{rank}; }

  void report(unsigned rank, const std::function<void(wire::WorkerReport::Builder)>& fill) {
    head_->ask([&](wire::Builder message) {
      message.initWorkerReport().setActor(id_of(rank));
      fill(message.getWorkerReport());
    });
  }

  head::JournalStorage& disk() { return *this; }
  std::vector<Row> read() override { return file_.read(); }
  void write(const std::vector<Row>& rows) override {
    if (writes_left_ == 0) return;
    if (writes_left_) --*writes_left_;
    file_.write(rows);
  }

  Scratch folder_;
  head::SqliteStorage file_{folder_ / "journal"};
  std::optional<int> writes_left_;
  std::optional<HeadByHand> head_{std::in_place, disk()};
};

TEST_F(Ranks, NoneEndsUntilAllHaveFinishedInWhateverOrder) {
  start(4);
  for (const unsigned rank : {2, 0, 3}) finish(rank);
  EXPECT_EQ(phases(), std::vector(4, head::Phase::STARTING));
  finish(1);
  EXPECT_EQ(phases(), std::vector(4, head::Phase::STOPPING));
}

TEST_F(Ranks, S4_OneThatHasFinishedEndsThoughTheHeadDiesWithTheLastOther) {
  start(2);
  finish(0);
  restart_head_during([&] { die(1); });
  EXPECT_THAT(phases(), ElementsAre(head::Phase::STOPPING, head::Phase::DEAD));
}

}  // namespace
}  // namespace rlrun::test
