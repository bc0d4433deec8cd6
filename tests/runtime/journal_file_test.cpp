#include <rlrun/errors.hpp>

#include "base/os/files.hpp"
#include "runtime/head/journal/sqlite_storage.hpp"
#include "runtime/head_by_hand.hpp"
#include "support/basics.hpp"

namespace rlrun::test {
namespace {

using head::SqliteStorage;

std::size_t bytes_in(const Scratch& folder) {
  std::size_t sum = 0;
  for (const auto& file : std::filesystem::directory_iterator(folder.path()))
    sum += file.file_size();
  return sum;
}

TEST(SqliteStorage, RowsAreReplacedAndErased) {
  const Scratch folder;
  {
    SqliteStorage file(folder / "journal");
    file.write({{1, ~std::uint64_t{0}, "old"}, {2, 5, "gone"}});
    file.write({{1, ~std::uint64_t{0}, std::string("n\0w", 3)}, {2, 5}});
  }
  EXPECT_THAT(SqliteStorage(folder / "journal").read(),
              ElementsAre(testing::FieldsAre(1, ~std::uint64_t{0}, std::string("n\0w", 3))));
}

TEST(SqliteStorage, ItsSizeFollowsWhatIsLiveAndNotWhatWasWritten) {
  const Scratch folder;
  {
    SqliteStorage file(folder / "journal");
    for (std::uint64_t id = 1; id <= 2000; ++id) {
      file.write({{1, id, std::string(50 * kKiB, 'x')}, {1, id - 1}});
    }
    // Each of its two files reserves 4 MiB.
    EXPECT_LE(bytes_in(folder), 8 * kMiB);
  }
  EXPECT_LE(bytes_in(folder), 4 * kMiB);
}

// The file is from a run with a record of every kind. It must open in every later release.
TEST(SqliteStorage, AHeadGoesOnFromAJournalOfFormat1) {
  const Scratch folder;
  std::filesystem::copy(SOURCE_DIR "/tests/runtime/journal-format-1.db", folder / "journal");
  SqliteStorage file(folder / "journal");
  const std::size_t records = file.read().size();
  HeadByHand head(file);
  const auto status = head.ask([](wire::Builder message) { message.setGetStatus(); });
  std::vector<std::string> actors;
  for (const auto actor : status->getStatus().getActors()) {
    actors.push_back(fmt::format("{} {} {}", actor.getName().cStr(), actor.getIncarnation(),
                                 raw(actor.getPhase())));
  }
  EXPECT_THAT(actors, ElementsAre("ledger 1 2", "rank/0 0 2", "rank/1 0 2"));
  const auto summary = head.ask([](wire::Builder message) { message.setGetSummary(); });
  EXPECT_THAT(wire::read(summary->getSummary().getFirstCause()), HasSubstr("exited with status 7"));
  // One record only marks a client as a holder of objects. Nodes restate their holds, so it goes.
  EXPECT_EQ(file.read().size(), records - 1);
}

TEST(SqliteStorage, S3_S4_AStalledDiskHoldsBackAnswersButNoHeartbeat) {
  const Scratch folder;
  SqliteStorage file(folder / "journal");
  HeadByHand head(file);
  ASSERT_NE(head.ask([](wire::Builder message) { message.initJoin().initNode().setId(1); }),
            nullptr);
  head.stall_disk();
  EXPECT_EQ(head.ask([](wire::Builder message) { message.initSupervise().setId(1); }), nullptr);
  for (int beat = 0; beat < 10; ++beat) {
    head.pass(9s);
    EXPECT_NE(head.ask([](wire::Builder message) { message.setHeartbeat(); }), nullptr);
  }
  head.pass(10s);
  EXPECT_EQ(head.ask([](wire::Builder message) { message.setHeartbeat(); }), nullptr);
}

TEST(SqliteStorage, ALaterFormatIsRefusedByName) {
  const Scratch folder;
  std::ignore = SqliteStorage(folder / "journal");
  std::string bytes = read_file(folder / "journal");
  bytes.at(63) = 2;  // The last byte of `user_version` in SQLite's header.
  folder.write("journal", bytes);
  EXPECT_THAT(error_of<Error>([&] { SqliteStorage(folder / "journal"); }),
              HasSubstr("has format 2, and this rlrun reads up to 1"));
}

}  // namespace
}  // namespace rlrun::test
