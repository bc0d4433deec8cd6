#include "placement/scheduler.hpp"

#include <rlrun/errors.hpp>

#include "support/basics.hpp"
#include "support/property.hpp"

namespace rlrun::test {
namespace {

using namespace placement;

Offer offer_of(std::uint64_t id, std::size_t cpus, std::size_t gpus) {
  Offer offer = make_offer({"node" + std::to_string(id), cpus, kMiB}, {}, {.gpus = gpus});
  offer.node.id = id;
  return offer;
}

TEST(Scheduler, P2_NothingIsEverPromisedTwice) {
  check_property([] {
    Scheduler scheduler;
    for (const int id : {1, 2}) scheduler.add_node(offer_of(id, 8, 4));
    std::vector<Grant> grants;
    for (int step = 0; step < 40; ++step) {
      const auto outcome = scheduler.place({{.cpus = *rc::gen::element(0.0, 0.5, 3.0),
                                             .gpus = *rc::gen::element(0.0, 0.25, 0.5, 1.0, 2.0)}});
      if (const auto* grant = std::get_if<Grant>(&outcome)) grants.push_back(*grant);
      std::map<std::pair<NodeId, std::string>, double> shares;
      for (const Grant& grant : grants) {
        RC_ASSERT((shares[{grant.node, "cpus"}] += grant.resources.cpus / 8) <= 1);
        for (const auto& gpu : grant.gpu_ids)
          RC_ASSERT((shares[{grant.node, gpu}] += std::min(grant.resources.gpus, 1.0)) <= 1);
      }
      if (grants.empty() || *rc::gen::arbitrary<bool>()) continue;
      scheduler.release(grants.front());
      grants.erase(grants.begin());
    }
  });
}

TEST(Scheduler, ThreeThirdsMakeAWholeGpu) {
  Scheduler scheduler;
  scheduler.add_node(offer_of(1, 1, 1));
  for (int i = 0; i < 3; ++i)
    EXPECT_TRUE(std::holds_alternative<Grant>(scheduler.place({{.gpus = 1.0 / 3}})));
  EXPECT_FALSE(std::get<Refusal>(scheduler.place({{.gpus = 1.0 / 3}})).for_good);
}

TEST(Scheduler, P4_ARefusalNamesTheResourceTheAmountAndTheBestNode) {
  Scheduler scheduler;
  scheduler.add_node(offer_of(1, 8, 2));
  scheduler.add_node(offer_of(2, 8, 4));
  const auto refusal = std::get<Refusal>(scheduler.place({{.cpus = 1, .gpus = 8}}));
  EXPECT_TRUE(refusal.for_good);
  EXPECT_EQ(refusal.reason, "needs 8 gpus; the best node, node2, has 4");
}

TEST(Offer, P1_ANodeOffersItsAllocationAndNotItsMachine) {
  const Offer offer = make_offer({"host", 128, 1024 * kMiB},
                                 {{"SLURM_CPUS_ON_NODE", "4"},
                                  {"SLURM_MEM_PER_CPU", "100"},
                                  {"CUDA_VISIBLE_DEVICES", "GPU-b,GPU-a"}},
                                 {});
  EXPECT_EQ(offer.node.resources.cpus, 4);
  EXPECT_EQ(offer.node.resources.memory, 400 * kMiB);
  EXPECT_THAT(offer.gpu_ids, ElementsAre("GPU-b", "GPU-a"));
}

TEST(Offer, MoreGpusThanTheMaskHoldsAreRefused) {
  EXPECT_THAT(error_of<Error>([] { make_offer({}, {{"CUDA_VISIBLE_DEVICES", "3"}}, {.gpus = 2}); }),
              HasSubstr("holds only 1"));
}

}  // namespace
}  // namespace rlrun::test
