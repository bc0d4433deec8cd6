#include "objectstore/store/spill_file.hpp"

#include <sys/stat.h>

#include <random>

#include "support/basics.hpp"
#include "support/pattern.hpp"

namespace rlrun::test {
namespace {

class Spilling : public testing::Test {
 protected:
  static constexpr std::size_t kSize = 128 * kKiB;

  std::size_t write(int key, std::size_t size = kSize) {
    std::vector<std::byte> bytes(size);
    write_pattern(key, bytes);
    return file_.write(bytes);
  }

  [[nodiscard]] std::size_t bytes_on_disk() const {
    for (const auto& descriptor : std::filesystem::directory_iterator("/proc/self/fd")) {
      struct stat about{};
      if (read_symlink(descriptor).parent_path() == canonical(folder_.path()) &&
          stat(descriptor.path().c_str(), &about) == 0) {
        return about.st_blocks * 512;
      }
    }
    throw std::runtime_error("no spill file is open");
  }

  Scratch folder_;
  objectstore::SpillFile file_{folder_.path()};
};

TEST_F(Spilling, TheDiskGetsItsRoomBackInLargePieces) {
  for (int key = 0; key < 96; ++key) write(key);
  for (int key = 0; key < 31; ++key) file_.erase(key * kSize, kSize);
  EXPECT_GE(bytes_on_disk(), 12 * kMiB);
  file_.erase(31 * kSize, kSize);
  EXPECT_LT(bytes_on_disk(), 9 * kMiB);
  for (int key = 95; key >= 32; --key) file_.erase(key * kSize, kSize);
  EXPECT_EQ(bytes_on_disk(), 0);
}

TEST_F(Spilling, ErasingHarmsNoNeighbour) {
  struct Entry {
    int key;
    std::size_t size, offset;
  };
  std::mt19937 random(1);
  std::vector<Entry> live;
  for (int key = 0; key < 120; ++key) {
    const std::size_t size = 1 + random() % (key % 8 == 0 ? 9 * kMiB : kSize);
    live.push_back({key, size, write(key, size)});
    if (key % 20 != 19) continue;
    for (std::ranges::shuffle(live, random); live.size() > 4; live.pop_back()) {
      std::vector<std::byte> bytes(live.back().size);
      file_.read(live.back().offset, bytes);
      ASSERT_TRUE(has_pattern(live.back().key, bytes));
      file_.erase(live.back().offset, live.back().size);
    }
  }
}

}  // namespace
}  // namespace rlrun::test
