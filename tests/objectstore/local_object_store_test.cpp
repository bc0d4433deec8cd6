#include "objectstore/store/local_object_store.hpp"

#include <rlrun/errors.hpp>

#include <sys/resource.h>
#include <unistd.h>

#include <deque>
#include <fstream>

#include "support/basics.hpp"
#include "support/property.hpp"

namespace rlrun::test {
namespace {

using namespace objectstore;

constexpr std::size_t kUnit = 4 * kKiB;

/// A store whose background work is done by hand. Each object is filled with its id.
struct SmallLocalStore {
  explicit SmallLocalStore(std::size_t memory = 4 * kUnit)
      : local_store({"node1", {memory, 100}, folder.path()},
                    {[this](Action work, Action done) {
                       background.emplace_back(std::move(work), std::move(done));
                     },
                     [this](Action work, Action done) {
                       reads.emplace_back(std::move(work), std::move(done));
                     },
                     [this] { on_progress(); },
                     [this](ObjectId id) { dropped.push_back(static_cast<int>(id)); }}) {}

  using Queue = std::deque<std::pair<Action, Action>>;

  void work_once() { work_once(background); }
  static void work_once(Queue& queue) {
    const auto [work, done] = std::move(queue.front());
    queue.pop_front();
    work();
    done();
  }

  /// Repeats the request as the store's service does.
  SegmentPtr await(const std::function<SegmentPtr()>& request) {
    SegmentPtr segment = request();
    on_progress = [&] { segment = request(); };
    while (!segment) work_once();
    on_progress = [] {};
    return segment;
  }

  void add(int id, LocalObjectStore::Copy copy, std::size_t size = kUnit) {
    std::ranges::fill(await([&] { return local_store.create(ObjectId(id), size, copy); })->bytes(),
                      std::byte(id));
    local_store.seal(ObjectId(id));
    local_store.unpin(ObjectId(id));
  }

  bool is_intact(int id) {
    const auto bytes = await([&] { return local_store.pin(ObjectId(id)); })->bytes();
    const bool intact = std::ranges::count(bytes, std::byte(id)) == std::ssize(bytes);
    local_store.unpin(ObjectId(id));
    return intact;
  }

  Scratch folder;
  std::vector<int> dropped;
  Queue background, reads;
  Action on_progress = [] {};
  LocalObjectStore local_store;
};

TEST(LocalObjectStore, APieceForAnotherNodeWaitsForNoSpillAndOutlastsItsObject) {
  SmallLocalStore store;
  for (const int id : {1, 2, 3, 4, 5}) store.add(id, LocalObjectStore::Copy::primary);
  ASSERT_TRUE(store.local_store.is_only_on_disk(ObjectId{1}));
  std::ptrdiff_t intact = 0;
  const auto read_first = [&] {
    store.local_store.read_piece(ObjectId{1}, 0, kUnit, [&](const auto& piece) {
      intact += std::ranges::count(std::get<Piece>(piece).bytes, std::byte{1});
    });
  };
  ASSERT_EQ(store.local_store.create(ObjectId{6}, kUnit, LocalObjectStore::Copy::primary), nullptr);
  read_first();
  SmallLocalStore::work_once(store.reads);
  EXPECT_EQ(intact, kUnit);

  read_first();
  store.local_store.free(ObjectId{1});
  for (const int id : {6, 7, 8}) store.add(id, LocalObjectStore::Copy::primary);
  SmallLocalStore::work_once(store.reads);
  EXPECT_EQ(intact, 2 * kUnit);
}

TEST(LocalObjectStore, ServesOtherRequestsWhileItSpills) {
  SmallLocalStore store;
  for (const int id : {1, 2, 3, 4}) store.add(id, LocalObjectStore::Copy::primary);
  ASSERT_EQ(store.local_store.create(ObjectId{5}, 2 * kUnit, LocalObjectStore::Copy::primary),
            nullptr);
  for (const int id : {1, 3}) EXPECT_TRUE(store.is_intact(id));
  EXPECT_EQ(store.background.size(), 2) << "the reads have not waited for the two spills";
  store.local_store.free(ObjectId{2});
  store.add(5, LocalObjectStore::Copy::primary, 2 * kUnit);
  for (const int id : {1, 3, 4, 5}) EXPECT_TRUE(store.is_intact(id));
  EXPECT_FALSE(store.local_store.has(ObjectId{2}));
}

TEST(LocalObjectStore, PreparesPagesOnlyWhileLargeObjectsPileUp) {
  constexpr std::size_t kLarge = 4 * kMiB;
  SmallLocalStore store(7 * kLarge);
  store.add(1, LocalObjectStore::Copy::primary, kLarge);
  EXPECT_THAT(store.background, IsEmpty());
  store.add(2, LocalObjectStore::Copy::primary, kLarge);
  store.work_once();
  EXPECT_EQ(store.local_store.pool().idle_bytes(), kLarge);
  store.add(3, LocalObjectStore::Copy::primary, kLarge);
  EXPECT_EQ(store.local_store.pool().idle_bytes(), 0);
  EXPECT_THAT(store.background, IsEmpty()) << "a fourth would take over half of the store";
}

TEST(LocalObjectStore, GoesOnWhenPagesCannotBePrepared) {
  constexpr std::size_t kLarge = 8 * kMiB;
  SmallLocalStore store(7 * kLarge);
  for (const int id : {1, 2}) store.add(id, LocalObjectStore::Copy::primary, kLarge);
  ASSERT_EQ(store.background.size(), 1);
  std::size_t pages = 0;
  std::ifstream statm("/proc/self/statm");
  statm >> pages;
  rlimit usual{};
  ASSERT_EQ(getrlimit(RLIMIT_AS, &usual), 0);
  const rlimit tight{pages * static_cast<std::size_t>(getpagesize()) + kLarge / 2, usual.rlim_max};
  ASSERT_EQ(setrlimit(RLIMIT_AS, &tight), 0);
  EXPECT_NO_THROW(store.work_once());
  ASSERT_EQ(setrlimit(RLIMIT_AS, &usual), 0);
  ASSERT_EQ(store.local_store.pool().taken().bytes, 2 * kLarge);
  store.add(3, LocalObjectStore::Copy::primary, kLarge);
  EXPECT_TRUE(store.is_intact(3));
}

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
        while (store.local_store.has(ObjectId(id))) store.work_once();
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
    while (!store.background.empty()) store.work_once();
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
