// The scheduling of generation, without any model: the built-in engine's, and that for servers.
#include "driver/driver.hpp"
#include "rl/batching/sequence_scheduler.hpp"
#include "rl/config/read_config.hpp"
#include "rl/inference/server_loads.hpp"
#include "rl/inference/slots.hpp"
#include "rl/orchestrator/idle_meter.hpp"
#include "support/property.hpp"

namespace rlrun::test {
namespace {

using Sequence = std::vector<std::int32_t>;

std::vector<long> arrivals_read_in(const rl::Pass& pass) {
  std::vector<long> arrivals;
  arrivals.reserve(pass.readers.size());
  for (const rl::Pass::Reader& reader : pass.readers) arrivals.push_back(reader.sequence.arrival);
  return arrivals;
}

TEST(SequenceScheduler, AGroupsPromptIsComputedOnce) {
  rl::SequenceScheduler scheduler({});
  for (int member = 0; member < 8; ++member) scheduler.add({1, 2, 3, 4, 5}, 3, 0);
  scheduler.add({1, 2, 9}, 3, 0);
  const rl::Pass& pass = scheduler.plan();
  EXPECT_EQ(pass.rows.size(), 6);
  EXPECT_EQ(pass.outputs.size(), 2);
  EXPECT_EQ(pass.readers.size(), 9);
}

TEST(SequenceScheduler, ADialoguesNextTurnComputesOnlyWhatIsNewUntilTheWeightsChange) {
  rl::SequenceScheduler scheduler({});
  const auto rows_for = [&](const Sequence& context) {
    const rl::SequenceId id = scheduler.add(context, 1, 0);
    const std::size_t rows = scheduler.plan().rows.size();
    scheduler.remove(id);
    return rows;
  };
  EXPECT_EQ(rows_for({1, 2, 3}), 3);
  EXPECT_EQ(rows_for({1, 2, 3, 4, 5}), 2);
  scheduler.forget_cache();
  EXPECT_EQ(rows_for({1, 2, 3, 4, 5}), 5);
}

TEST(SequenceScheduler, AFreeSlotGoesAtOnceToTheEarliestStep) {
  rl::SequenceScheduler scheduler({.sequences = 2});
  const rl::SequenceId ending = scheduler.add({1}, 9, 5);
  const rl::SequenceId staying = scheduler.add({2}, 9, 5);
  scheduler.add({3}, 9, 6);
  EXPECT_THAT(arrivals_read_in(scheduler.plan()), ElementsAre(0, 1));
  scheduler.add({4}, 9, 4);
  scheduler.remove(ending);
  scheduler.extend(staying, 7);
  EXPECT_THAT(arrivals_read_in(scheduler.plan()), ElementsAre(3, 1));
}

TEST(SequenceScheduler, ALongPromptDoesNotHoldUpDecoding) {
  rl::SequenceScheduler scheduler({.prefill_tokens = 10});
  scheduler.add(Sequence(25, 1), 9, 0);
  const rl::SequenceId other = scheduler.add({2}, 9, 0);
  for (int pass = 0; pass < 2; ++pass) {
    EXPECT_THAT(arrivals_read_in(scheduler.plan()), ElementsAre(1));
    scheduler.extend(other, 2);
  }
  EXPECT_THAT(arrivals_read_in(scheduler.plan()), ElementsAre(0, 1));
}

/// Stands for a KV cache: each block has the prefix that was computed into it.
void run_in(std::map<rl::Block, Sequence>& cache, const rl::Pass& pass) {
  for (const auto& [token, path] : pass.rows) {
    Sequence prefix = path.size() > 1 ? cache.at(path[path.size() - 2]) : Sequence();
    prefix.push_back(token);
    cache[path.back()] = prefix;
  }
  for (const auto& [token, path] : pass.rows) {
    const Sequence& own = cache.at(path.back());
    for (std::size_t at = 0; at < path.size(); ++at)
      RC_ASSERT(cache.at(path[at]) == Sequence(own.begin(), own.begin() + at + 1));
  }
}

TEST(SequenceScheduler, EverySequenceEndsWithinTheBudgetAndAttendsToItsOwnTokens) {
  check_property([](unsigned seed) {
    std::mt19937 random(seed);
    const auto up_to = [&](int most) { return static_cast<int>(1 + random() % most); };
    constexpr int kLongest = 40;
    const rl::BatchLimits limits{up_to(8), up_to(150), up_to(30)};
    rl::SequenceScheduler scheduler(limits);
    std::map<rl::Block, Sequence> cache;
    std::map<rl::SequenceId, std::pair<Sequence, int>> open;
    for (int passes = 0, to_come = 30; to_come > 0 || !open.empty(); ++passes) {
      RC_ASSERT(passes < 20'000);
      for (; to_come > 0 && up_to(2) == 1; --to_come) {
        Sequence context(up_to(kLongest / 2));
        std::ranges::generate(context, [&] { return up_to(2); });
        const int room = up_to(kLongest / 2);
        open[scheduler.add(context, room, up_to(3))] = {context, room};
      }
      if (!open.empty() && up_to(50) == 1) scheduler.remove(open.extract(open.begin()).key());
      if (up_to(100) == 1) scheduler.forget_cache();
      const rl::Pass& pass = scheduler.plan();
      RC_ASSERT(std::ssize(pass.readers) <= limits.sequences);
      RC_ASSERT(std::ssize(pass.rows) <= limits.prefill_tokens + limits.sequences);
      RC_ASSERT(pass.extent <= 1 + std::max<std::int64_t>(limits.blocks, kLongest));
      run_in(cache, pass);
      for (const auto& [id, output] : pass.readers)
        RC_ASSERT(cache.at(pass.rows.at(pass.outputs.at(output)).path.back()) == open.at(id).first);
      for (const auto& [id, output] : pass.readers) {
        auto& [tokens, room] = open.at(id);
        scheduler.extend(id, tokens.emplace_back(up_to(2)));
        if (--room == 0) scheduler.remove(open.extract(id).key());
      }
    }
    RC_ASSERT(scheduler.is_empty());
  });
}

TEST(ServerLoads, AGroupGoesToTheServerWithTheLeastWork) {
  const rl::ServerLoads loads(3, 1);
  const std::array groups{loads.add_group(), loads.add_group(), loads.add_group()};
  EXPECT_THAT((std::array{groups[0].server, groups[1].server, groups[2].server}),
              ElementsAre(1, 2, 0));
  const auto few = rl::ServerLoads::add_requests(groups[1], 2);
  {
    const auto many = rl::ServerLoads::add_requests(groups[0], 8);
    const auto more = rl::ServerLoads::add_requests(groups[2], 9);
    EXPECT_EQ(loads.add_group().server, 2);
  }
  EXPECT_EQ(loads.add_group().server, 1);
}

TEST(ServerLoads, CallsInFlightFollowTheNumberOfSlots) {
  const Scratch folder;
  const std::string file = folder.write("run.toml", "inference.backend = 'vllm'");
  const auto calls_with = [&](const std::string& setting) {
    return rl::read_config({file, "--set", setting}, rl::Kind::train)
        .config.roles.rollout.concurrency;
  };
  EXPECT_EQ(calls_with("inference.parallel.dp=1"), 48);
  EXPECT_EQ(calls_with("inference.parallel.dp=64"), 64 * 48);
  EXPECT_EQ(calls_with("inference.max_sequences=512"), 2 * 48);
  EXPECT_EQ(calls_with("roles.rollout.concurrency=5"), 5);
  EXPECT_EQ(calls_with("inference.backend=transformers"), 16);
}

TEST(ServerLoads, LlamaServerHasEightSlotsWhateverTheBatchOfGenerate) {
  const Scratch folder;
  const std::string rows = folder.write("rows.csv", "prompt\n12=\n");
  const std::string file = folder.write(
      "run.toml",
      "inference.backend = 'llama-server'\ngenerate.batch_size = 64\ndata.name = '" + rows + "'");
  EXPECT_EQ(rl::read_config({file}, rl::Kind::generate).config.inference.max_sequences, 8);
}

TEST(ServerLoads, LlamaServerHasEightSlotsForTheEvaluationsOfSft) {
  const Scratch folder;
  const std::string file = folder.write(
      "run.toml", "inference.backend = 'llama-server'\n[[eval.env]]\nid = 'reverse-digits'");
  EXPECT_EQ(rl::read_config({file}, rl::Kind::sft).config.inference.max_sequences, 8);
}

TEST(Summary, MoreEnginesAreAdvisedOnlyIfTheirSlotsAreInUse) {
  const rl::IdleTimes times{.all = 100, .trainers = 94, .engines = 1};
  EXPECT_THAT(rl::advice_for(times, 0.9),
              HasSubstr("90% of their slots in use; for more speed, give the engines"));
  EXPECT_THAT(rl::advice_for(times, 0.01), HasSubstr("steps wait for tools"));
}

TEST(Slots, AServerGetsItsSlotsAndSomeMoreAndThenTheEarliestStep) {
  rl::Slots slots(4);
  std::deque<rl::Slots::Ticket> tickets;
  for (const long step : {5, 5, 5, 5, 5, 5, 7, 6, 8}) tickets.emplace_back(slots, step);
  const auto admitted = [&] {
    std::string marks;
    for (const rl::Slots::Ticket& ticket : tickets)
      marks += wait(std::vector{ticket.admission()}, 1, 0s).ready.empty() ? '.' : 'x';
    return marks;
  };
  EXPECT_EQ(admitted(), "xxxxxx...");
  tickets.pop_back();
  tickets.pop_front();
  EXPECT_EQ(admitted(), "xxxxx.x");
}

}  // namespace
}  // namespace rlrun::test
