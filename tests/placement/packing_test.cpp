#include "placement/packing.hpp"

#include <set>

#include "support/basics.hpp"
#include "support/property.hpp"

namespace rlrun::test {
namespace {

using namespace placement;

/// In tenths of a GPU. It shares no code with what it checks.
struct Room {
  int cpus = 0;
  std::vector<int> gpus;
};
struct Need {
  int cpus = 0;
  int gpus = 0;
};

bool obeys(Placement strategy, const std::vector<std::size_t>& homes) {
  const std::size_t used = std::set(homes.begin(), homes.end()).size();
  return (strategy != Placement::strict_pack || used == 1) &&
         (strategy != Placement::strict_spread || used == homes.size());
}

bool brute_force(const std::vector<Room>& rooms, const std::vector<Need>& needs, Placement strategy,
                 const std::vector<std::size_t>& homes = {}) {
  if (homes.size() == needs.size()) return obeys(strategy, homes);
  const Need need = needs[homes.size()];
  for (std::size_t node = 0; node < rooms.size(); ++node) {
    for (unsigned chosen = 0; chosen < 1U << rooms[node].gpus.size(); ++chosen) {
      if (std::popcount(chosen) != (need.gpus + 9) / 10) continue;
      std::vector<Room> left = rooms;
      bool fits = (left[node].cpus -= need.cpus) >= 0;
      for (std::size_t gpu = 0; gpu < left[node].gpus.size(); ++gpu) {
        if ((chosen >> gpu & 1U) != 0) {
          fits &= (left[node].gpus[gpu] -= std::min(need.gpus, 10)) >= 0;
        }
      }
      std::vector<std::size_t> further = homes;
      further.push_back(node);
      if (fits && brute_force(left, needs, strategy, further)) return true;
    }
  }
  return false;
}

Candidate candidate(std::uint64_t id, int cpus, std::size_t gpus,
                    const std::string& network_switch = "") {
  std::vector<Gpu> devices(gpus);
  for (std::size_t i = 0; i < gpus; ++i) devices[i].id = std::to_string(i);
  return {
      NodeId{id}, network_switch,
      ResourcePool(amounts_of({static_cast<double>(cpus), static_cast<double>(gpus)}), devices)};
}

int between(int least, int most) {
  return *rc::gen::resize(100, rc::gen::inRange(least, most + 1));
}

TEST(Packing, P2_FitsWhatBruteForceFitsAndEachStrategyHolds) {
  check_property(
      [] {
        std::vector<Room> rooms(between(1, 3));
        std::vector<Candidate> nodes;
        for (Room& room : rooms) {
          room = {between(1, 7), std::vector(between(1, 3), 10)};
          nodes.push_back(
              candidate(nodes.size(), room.cpus, room.gpus.size(), between(0, 1) == 0 ? "a" : "b"));
        }
        std::vector<Need> needs(between(1, 5));
        std::vector<Amounts> bundles;
        for (Need& need : needs) {
          need = {between(0, 3), std::array{0, 3, 4, 5, 7, 10, 20}.at(between(0, 6))};
          bundles.push_back(amounts_of({static_cast<double>(need.cpus), need.gpus / 10.0}));
        }
        for (const Placement strategy : {Placement::pack, Placement::spread, Placement::strict_pack,
                                         Placement::strict_spread}) {
          const auto assignments = pack_bundles(bundles, strategy, nodes);
          RC_ASSERT(assignments.has_value() == brute_force(rooms, needs, strategy));
          if (!assignments) continue;
          std::vector<Room> left = rooms;
          std::vector<std::size_t> homes;
          for (const Assignment& assignment : *assignments) {
            const Need need = needs[homes.size()];
            Room& room = left[homes.emplace_back(raw(assignment.node))];
            RC_ASSERT((room.cpus -= need.cpus) >= 0);
            RC_ASSERT(std::ssize(assignment.allocation.gpus) == (need.gpus + 9) / 10);
            for (const std::size_t gpu : assignment.allocation.gpus) {
              RC_ASSERT((room.gpus[gpu] -= std::min(need.gpus, 10)) >= 0);
            }
          }
          // The loose strategies are strict whenever they can be.
          const Placement strict = strategy == Placement::pack || strategy == Placement::strict_pack
                                       ? Placement::strict_pack
                                       : Placement::strict_spread;
          RC_ASSERT(obeys(strict, homes) == brute_force(rooms, needs, strict));
        }
      },
      2000);
}

TEST(Packing, EqualBundlesAreContiguousOnEachNodeInDeviceOrder) {
  const std::vector nodes{candidate(1, 64, 16), candidate(2, 64, 16)};
  const auto assignments = pack_bundles(std::vector(32, amounts_of({1, 1})), Placement::pack, nodes)
                               .value_or(std::vector<Assignment>());
  ASSERT_EQ(assignments.size(), 32);
  for (std::size_t rank = 0; rank < 32; ++rank) {
    EXPECT_EQ(assignments[rank].node, nodes[rank / 16].node);
    EXPECT_THAT(nodes[rank / 16].resource_pool.gpu_ids(assignments[rank].allocation),
                ElementsAre(std::to_string(rank % 16)));
  }
}

TEST(Packing, PackPrefersOneSwitchAndSpreadTakesTurns) {
  const std::vector nodes{candidate(1, 2, 0, "a"), candidate(2, 2, 0, "b"),
                          candidate(3, 2, 0, "b")};
  const auto homes = [&](Placement strategy) {
    std::vector<std::uint64_t> ids;
    for (const Assignment& assignment :
         pack_bundles(std::vector(4, amounts_of({1})), strategy, nodes)
             .value_or(std::vector<Assignment>())) {
      ids.push_back(raw(assignment.node));
    }
    return ids;
  };
  EXPECT_THAT(homes(Placement::pack), ElementsAre(2, 2, 3, 3));
  EXPECT_THAT(homes(Placement::spread), ElementsAre(1, 2, 3, 1));
}

TEST(Packing, ALargeGroupThatCannotFitEndsItsSearch) {
  std::vector<Candidate> nodes;
  nodes.reserve(200);
  for (int id = 0; id < 200; ++id) nodes.push_back(candidate(id, 8, 0));
  EXPECT_FALSE(pack_bundles(std::vector(401, amounts_of({3})), Placement::pack, nodes).has_value());
}

}  // namespace
}  // namespace rlrun::test
