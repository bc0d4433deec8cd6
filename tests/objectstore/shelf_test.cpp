#include <rlrun/errors.hpp>

#include "objectstore/store/local_object_store.hpp"
#include "support/basics.hpp"
#include "support/property.hpp"

namespace rlrun::test {
namespace {

using namespace objectstore;

constexpr std::size_t kUnit = 4 * kKiB;

/// Four units of memory. Each object is filled with its id.
struct SmallLocalStore {
  void add(int id, LocalObjectStore::Copy copy, std::size_t size = kUnit) {
    std::ranges::fill(local_store.create(ObjectId(id), size, copy)->bytes(), std::byte(id));
    local_store.seal(ObjectId(id));
    local_store.unpin(ObjectId(id));
  }

  bool is_intact(int id) {
    const auto bytes = local_store.pin(ObjectId(id))->bytes();
    const bool intact = std::ranges::count(bytes, std::byte(id)) == std::ssize(bytes);
    local_store.unpin(ObjectId(id));
    return intact;
  }

  Scratch folder;
  std::vector<int> dropped;
  LocalObjectStore local_store{{"node1", {4 * kUnit, 100}, folder.path()},
                               [this](ObjectId id) { dropped.push_back(static_cast<int>(id)); }};
};

TEST(LocalObjectStore, O3_DropsSpareCopiesBeforeItSpills) {
  SmallLocalStore store;
  store.add(1, LocalObjectStore::Copy::primary);
  for (const int id : {2, 3, 4}) store.add(id, LocalObjectStore::Copy::spare);
  EXPECT_TRUE(store.is_intact(2));
  store.local_store.promote(ObjectId{4});
  for (const int id : {5, 6, 7}) store.add(id, LocalObjectStore::Copy::primary);
  EXPECT_THAT(store.dropped, ElementsAre(3, 2));
  for (const int id : {1, 4, 5, 6, 7}) EXPECT_TRUE(store.is_intact(id));
  EXPECT_TRUE(std::filesystem::is_empty(store.folder.path()));
}

TEST(LocalObjectStore, ARefusalCostsNoCopy) {
  SmallLocalStore store;
  store.add(1, LocalObjectStore::Copy::spare);
  store.local_store.create(ObjectId{2}, 2 * kUnit, LocalObjectStore::Copy::primary);
  EXPECT_THROW(store.add(3, LocalObjectStore::Copy::primary, 3 * kUnit), StoreFull);
  EXPECT_THAT(store.dropped, IsEmpty());
}

TEST(LocalObjectStore, GivesOutOnlyWhatIsWritten) {
  SmallLocalStore store;
  store.local_store.create(ObjectId{1}, 2 * kUnit, LocalObjectStore::Copy::spare);
  store.local_store.fill(ObjectId{1}, kUnit);
  EXPECT_TRUE(store.local_store.piece(ObjectId{1}, 0, kUnit).has_value());
  EXPECT_FALSE(store.local_store.piece(ObjectId{1}, kUnit, kUnit).has_value());
  store.local_store.unpin(ObjectId{1});
  EXPECT_FALSE(store.local_store.has(ObjectId{1}));
}

TEST(LocalObjectStore, KeepsEveryPrimaryIntactWithinItsMemory) {
  check_property([] {
    SmallLocalStore store;
    std::map<int, std::size_t> sizes;
    for (int step = 0; step < 60; ++step) {
      const int id = *rc::gen::resize(100, rc::gen::inRange(1, 20));
      if (!sizes.contains(id)) {
        store.add(id, LocalObjectStore::Copy::primary,
                  sizes[id] = *rc::gen::resize(100, rc::gen::inRange<std::size_t>(1, 3 * kUnit)));
      } else if (*rc::gen::arbitrary<bool>()) {
        RC_ASSERT(store.is_intact(id));
      } else {
        store.local_store.free(ObjectId(id));
        sizes.erase(id);
      }
      RC_ASSERT(store.local_store.pool().taken().bytes + store.local_store.pool().idle_bytes() <=
                4 * kUnit);
    }
    for (const auto& [id, size] : sizes) store.local_store.free(ObjectId(id));
    RC_ASSERT(store.local_store.stored_bytes() == 0U);
  });
}

TEST(SegmentPool, RecyclesASegmentOnlyWhenNobodyHasIt) {
  SegmentPool pool({kMiB, 10});
  const auto comes_back = [&](const auto& keep) {
    SegmentPtr segment = pool.take(kUnit);
    segment->bytes()[0] = std::byte{1};
    [[maybe_unused]] const auto kept = keep(segment);
    pool.give_back(std::move(segment));
    return pool.take(kUnit)->bytes()[0] == std::byte{1};
  };
  EXPECT_TRUE(comes_back([](const SegmentPtr&) { return 0; }));
  EXPECT_FALSE(comes_back([](const SegmentPtr& segment) { return segment; }));
  EXPECT_FALSE(comes_back([](const SegmentPtr& segment) {
    return Mapping::of_segment(segment->path(), kUnit, Mapping::Access::read);
  }));
}

TEST(SegmentPool, GivesIdleMemoryBackToTheSystem) {
  SegmentPool pool({kMiB, 10});
  pool.give_back(pool.take(kUnit));
  pool.trim();
  EXPECT_EQ(pool.idle_bytes(), kUnit);
  pool.trim();
  EXPECT_EQ(pool.idle_bytes(), 0);
}

}  // namespace
}  // namespace rlrun::test
