#include <fmt/format.h>
#include <sys/stat.h>

#include <fstream>

#include "actors/holder.hpp"

namespace rlrun::test {
namespace {

namespace fs = std::filesystem;

std::size_t spilled_bytes(int daemon) {
  for (const auto& descriptor : fs::directory_iterator(fmt::format("/proc/{}/fd", daemon))) {
    std::error_code closed;
    struct stat about{};
    const bool is_spill =
        fs::read_symlink(descriptor, closed).string().find("rlrun-spill") != std::string::npos;
    if (is_spill && stat(descriptor.path().c_str(), &about) == 0) return about.st_blocks * 512;
  }
  return 0;
}

/// Makes objects until the store refuses, and returns its words.
std::string hoard(std::vector<Ref<Buffer>>& objects) {
  return error_of<StoreFull>([&] {
    while (objects.size() < 1000) {
      objects.push_back(make_object(static_cast<int>(objects.size()), kMiB));
    }
  });
}

void expect_intact(const std::vector<Ref<Buffer>>& objects) {
  for (int key = 0; key < std::ssize(objects); ++key) {
    ASSERT_TRUE(is_intact(key, objects[key].get())) << key;
  }
}

TEST(Capacity, O3_TenTimesTheStoresSizeGoesThroughItIntact) {
  if (ran_in({.nodes = 2, .flags = {"--object-store-memory", "32M"}})) return;
  const auto reader = holder_on(nodes()[1]);
  std::vector<Ref<Buffer>> objects(160);
  for (int key = 0; key < 160; ++key) {
    objects[key] = make_object(key, (key % 3 + 1) * kMiB + kMiB / 16 + key);
  }
  EXPECT_GE(stored_bytes(nodes()[0]), 320 * kMiB);
  EXPECT_GE(spilled_bytes(daemon_pid(0)), 288 * kMiB);
  for (int key = 0; key < 160; ++key) {
    ASSERT_TRUE(reader.call<&Holder::check_given>(key, objects[key]).get());
  }
  expect_intact(objects);
  // The reader's copies were spare, so they were dropped and not spilled.
  EXPECT_LE(stored_bytes(nodes()[1]), 32 * kMiB);
  EXPECT_EQ(spilled_bytes(daemon_pid(1)), 0);
}

TEST(Capacity, O3_WhatCannotFitIsRefusedWithTheReason) {
  if (ran_in({.flags = {"--object-store-memory", "32M"}})) return;
  EXPECT_THAT(error_of<StoreFull>([] { std::ignore = allocate(33 * kMiB); }),
              HasSubstr("holds 32 MiB in all"));
  EXPECT_THROW(std::ignore = allocate(SIZE_MAX), StoreFull);
  const Buffer in_use = make_object(1, 20 * kMiB).get();
  EXPECT_THAT(error_of<StoreFull>([] { std::ignore = allocate(20 * kMiB); }),
              HasSubstr("being read or written"));
  EXPECT_TRUE(is_intact(1, in_use));
}

TEST(Capacity, O3_AFullDiskIsAnErrorAndTheClusterGoesOn) {
  if (geteuid() != 0) GTEST_SKIP() << "a private file system needs root";
  if (ran_in({.flags = {"--object-store-memory", "32M", "--spill-dir", "/dev/shm"},
              .wrapper = {"unshare", "--mount", "sh", "-c",
                          R"(mount -t tmpfs -o size=32m tmpfs /dev/shm && exec "$@")", "sh"}})) {
    return;
  }
  const auto holder = holder_on(nodes()[0]);
  std::ofstream("/dev/shm/filler") << std::string(24 * kMiB, 'x');
  std::vector<Ref<Buffer>> objects;
  EXPECT_THAT(hoard(objects), HasSubstr("cannot spill to /dev/shm: No space left on device"));
  EXPECT_THAT(error_of<RemoteError>([&] { holder.call<&Holder::make>(1, 4 * kMiB).get(); }),
              HasSubstr("no room"));

  fs::remove("/dev/shm/filler");
  objects.resize(20);
  expect_intact(objects);
  holder.call<&Holder::make>(1, 4 * kMiB);
  EXPECT_TRUE(holder.call<&Holder::check>(1).get());
}

TEST(Capacity, O3_SpillingLeavesTheJournalRoomOnTheSameDisk) {
  if (geteuid() != 0) GTEST_SKIP() << "a private file system needs root";
  if (ran_in({.flags = {"--object-store-memory", "32M"},
              .wrapper = {"unshare", "--mount", "env", "TMPDIR=/dev/shm", "sh", "-c",
                          R"(mount -t tmpfs -o size=32m tmpfs /dev/shm && exec "$@")", "sh"}})) {
    return;
  }
  const int head = head_pid();
  std::vector<Ref<std::string>> kept;
  EXPECT_THAT(error_of<StoreFull>([&] {
                while (kept.size() < 1000) kept.push_back(put(std::string(200'000, 'x')));
              }),
              HasSubstr("No space left on device"));
  // Each of these is a record in the journal.
  for (int count = 0; count < 1000; ++count) {
    const auto queue = channel<std::string>({});
    queue.send(std::string(4 * kKiB, 'x'));
    ASSERT_TRUE(queue.receive(kPatience).has_value());
  }
  EXPECT_EQ(head_pid(), head);
}

TEST(Capacity, O3_ALimitOnFileSizeIsAnErrorAndNotASignal) {
  if (ran_in(
          {.flags = {"--object-store-memory", "16M"}, .wrapper = {"prlimit", "--fsize=8000000"}})) {
    return;
  }
  EXPECT_THAT(error_of<StoreFull>([] { std::ignore = allocate(9 * kMiB); }),
              HasSubstr("ulimit -f"));
  std::vector<Ref<Buffer>> objects;
  EXPECT_THAT(hoard(objects), HasSubstr("File too large"));
}

TEST(Capacity, ADriverKilledWhileSpillingLeavesNothing) {
  if (ran_in({.flags = {"--object-store-memory", "16M"}})) return;
  if (variable("IS_SECOND_DRIVER")) {
    std::vector<Ref<Buffer>> objects(100);
    for (int i = 0; i < 100'000; ++i) objects[i % 100] = make_object(i, kMiB);
    return;
  }
  const int daemon = daemon_pid(0);
  const Running other = start_driver("Capacity.ADriverKilledWhileSpillingLeavesNothing");
  ASSERT_TRUE(eventually([&] { return spilled_bytes(daemon) > 32 * kMiB; })) << other.output();
  other.signal(SIGKILL);
  EXPECT_TRUE(eventually([&] { return bytes_in_all_stores() == 0 && spilled_bytes(daemon) == 0; }));
}

TEST(Heavy, AnObjectOver4GiBTravels) {
  if (nodes()[0].resources.memory < 14'000 * kMiB) GTEST_SKIP() << "it needs 14 GiB of memory";
  if (ran_in({.nodes = 2, .flags = {"--object-store-memory", "4200M"}})) return;
  EXPECT_TRUE(
      holder_on(nodes()[1]).call<&Holder::check_given>(1, make_object(1, 4100 * kMiB)).get());
}

TEST(Heavy, AHundredThousandObjectsLiveUnderALowLimitOnDescriptors) {
  if (fs::space(fs::temp_directory_path()).available < 9'000 * kMiB) {
    GTEST_SKIP() << "it needs 9 GiB of disk";
  }
  if (ran_in({.wrapper = {"prlimit", "--nofile=256"}})) return;
  constexpr std::size_t kSmallestStored = 64 * kKiB + 1;
  std::vector<Ref<Buffer>> objects(100'000);
  for (int key = 0; key < std::ssize(objects); ++key) {
    objects[key] = make_object(key, kSmallestStored);
  }
  EXPECT_EQ(bytes_in_all_stores(), objects.size() * kSmallestStored);
  for (int key = 0; key < std::ssize(objects); key += 13) {
    ASSERT_TRUE(is_intact(key, objects[key].get())) << key;
  }
  objects.clear();
  EXPECT_TRUE(eventually([] { return bytes_in_all_stores() == 0; }));
}

}  // namespace
}  // namespace rlrun::test
