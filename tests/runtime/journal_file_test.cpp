#include "runtime/head/journal_file.hpp"

#include <rlrun/errors.hpp>

#include "base/files.hpp"
#include "support/basics.hpp"

namespace rlrun::test {
namespace {

using head::JournalFile;

std::size_t bytes_in(const Scratch& folder) {
  std::size_t sum = 0;
  for (const auto& file : std::filesystem::directory_iterator(folder.path()))
    sum += file.file_size();
  return sum;
}

TEST(JournalFile, RowsAreReplacedAndErased) {
  const Scratch folder;
  {
    JournalFile file(folder / "journal");
    file.write({{1, ~std::uint64_t{0}, "old"}, {2, 5, "gone"}});
    file.write({{1, ~std::uint64_t{0}, std::string("n\0w", 3)}, {2, 5}});
  }
  EXPECT_THAT(JournalFile(folder / "journal").read(),
              ElementsAre(testing::FieldsAre(1, ~std::uint64_t{0}, std::string("n\0w", 3))));
}

TEST(JournalFile, ItsSizeFollowsWhatIsLiveAndNotWhatWasWritten) {
  const Scratch folder;
  {
    JournalFile file(folder / "journal");
    for (std::uint64_t id = 1; id <= 2000; ++id) {
      file.write({{1, id, std::string(50 * kKiB, 'x')}, {1, id - 1}});
    }
    EXPECT_LT(bytes_in(folder), 5 * kMiB);
  }
  EXPECT_LT(bytes_in(folder), 128 * kKiB);
}

TEST(JournalFile, ALaterFormatIsRefusedByName) {
  const Scratch folder;
  std::ignore = JournalFile(folder / "journal");
  std::string bytes = read_file(folder / "journal");
  bytes.at(63) = 2;  // The last byte of `user_version` in SQLite's header.
  folder.write("journal", bytes);
  EXPECT_THAT(error_of<Error>([&] { JournalFile(folder / "journal"); }),
              HasSubstr("has format 2, and this rlrun reads up to 1"));
}

}  // namespace
}  // namespace rlrun::test
