#include "base/os/files.hpp"

#include <rlrun/errors.hpp>

#include <atomic>
#include <thread>

#include "support/basics.hpp"

namespace rlrun::test {
namespace {

namespace fs = std::filesystem;

TEST(Files, A1_OfRacersForAPrivateFileExactlyOneWins) {
  const Scratch folder;
  std::atomic<int> winners = 0;
  {
    std::vector<std::jthread> racers(8);
    for (auto& racer : racers) {
      racer =
          std::jthread([&] { winners += create_private_file(folder / "token", "secret") ? 1 : 0; });
    }
  }
  EXPECT_EQ(winners, 1);
  EXPECT_EQ(fs::status(folder / "token").permissions(),
            fs::perms::owner_read | fs::perms::owner_write);
  EXPECT_EQ(std::distance(fs::directory_iterator(folder.path()), {}), 1);
}

TEST(Files, AnEndlessFileIsRefusedAtTheLimit) {
  EXPECT_EQ(error_of<Error>([] { read_file("/dev/zero"); }),
            "/dev/zero is longer than the limit of 16 MiB");
}

}  // namespace
}  // namespace rlrun::test
