// Generation: bench_generation MODE CONFIG.toml... [--set KEY=VALUE]...
//
//     decode     the built-in engine's tokens a second, with even lengths and with uneven ones
//     slots      the engine's slots in use, in a run whose trainer takes one group of each batch
//     delta      a run whose engine gets some updates as deltas, and some whole
#include <rlrun/rl.hpp>

#include <deque>

#include "measure.hpp"

namespace bench {
namespace {

namespace rl = rlrun::rl;
using Trainers = rlrun::Group<rl::Trainer>;
using Player = rl::BuiltInRollout;
using Judge = rl::Scorer<rl::BuiltInReward>;
RLRUN_ACTOR(Judge, score);

/// bench/llama_peer.py has the same lengths. The uneven ones have a mean of 96.
constexpr long kEvenLength = 128;
constexpr std::array kUnevenLengths{16L, 64L, 24L, 384L, 32L, 128L, 40L, 80L};
constexpr long kUnevenRequests = 128;

/// An engine in this process that ignores end tokens. Each prompt's source gives its length.
class FixedLengths {
 public:
  explicit FixedLengths(const rl::Run& run)
      : weights_{.lineage = 1, .buckets = run.assets("trainer").base} {
    rl::Config config = run.config();
    config.sampling.rollouts_per_example = config.sampling.max_tokens = 1;
    for (const long length : kUnevenLengths) add_source(config, length);
    add_source(config, 1 + kEvenLength);
    rl::RunAssets assets = run.assets("rollout");
    assets.model.end_tokens.clear();
    player_.emplace(config, assets);
  }

  /// Returns the seconds for `count` prompts, which share only their first few tokens.
  double seconds_for(long count, const std::function<std::size_t(long)>& source_of) {
    std::deque<rl::Prompt> prompts;
    std::vector<rlrun::Async<rl::Samples>> calls;
    for (long index = 0; index < count; ++index, ++made_) {
      const std::string story = std::to_string(made_ % 10) + std::to_string(1000 + made_ / 10);
      prompts.push_back({.seed = made_,
                         .messages = {{"system", story + " is the number of this story."},
                                      {"user", "Tell me the whole story."}},
                         .source = source_of(index)});
      calls.push_back(player_->generate(prompts.back(), weights_));
    }
    return seconds_of([&] {
      const auto all = rlrun::sync_wait(rlrun::when_all(std::move(calls)));
      prompt_tokens = all.front().episodes.front().turns.front().tokens.size();
    });
  }

  std::size_t prompt_tokens = 0;

 private:
  static void add_source(rl::Config& config, long length) {
    config.more_sources.push_back(config.source(0));
    config.more_sources.back().sampling.max_tokens = length;
  }

  rl::Weights weights_;
  std::optional<rl::Rollout<>> player_;
  std::uint64_t made_ = 0;
};

void measure_decoding(const rl::Run& run) {
  FixedLengths engine(run);
  const long slots = run.config().inference.max_sequences;
  const auto one_token = [](long /*index*/) { return 0; };
  const auto even = [](long /*index*/) { return 1 + kUnevenLengths.size(); };
  const auto uneven = [](long index) { return 1 + index % kUnevenLengths.size(); };
  engine.seconds_for(slots, one_token);
  const double prefill = engine.seconds_for(slots, one_token);
  report("decode_prompt_tokens", static_cast<double>(engine.prompt_tokens));
  report("decode_tokens_per_s",
         static_cast<double>(slots * kEvenLength) / (engine.seconds_for(slots, even) - prefill));
  long tokens = 0;
  for (long index = 0; index < kUnevenRequests; ++index)
    tokens += kUnevenLengths[uneven(index) - 1];
  report("uneven_tokens_per_s",
         static_cast<double>(tokens) / engine.seconds_for(kUnevenRequests, uneven));
}

/// The loop of `rlrun train`, without a reference model. `publish` gives each step's weights,
/// and `on_batch` may change its batch.
void train(
    rl::Run& run, const rlrun::Group<Player>& players,
    const std::function<rl::Weights(const Trainers&)>& publish,
    const std::function<void(rl::Batch&)>& on_batch = [](rl::Batch&) {}) {
  const auto judges = run.hire<Judge>("reward");
  run.until_finished(run.hire<rl::Trainer>("trainer"), [&](const Trainers& trainers) {
    std::deque<rl::Sampling> ahead;
    for (long next = run.step(); !run.finished(); ahead.pop_front()) {
      const rl::Weights weights = publish(trainers);
      while (next <= run.step() + run.config().steps_ahead()) {
        ahead.push_back(run.sample(next++, [&, weights](const rl::Prompt& prompt) {
          const auto samples = players.call_any<&Player::generate>(prompt, weights);
          return rl::Work{samples, judges.call_any<&Judge::score>(samples)};
        }));
      }
      rl::Batch batch = ahead.front().collect();
      on_batch(batch);
      run.commit(trainers, rlrun::get(trainers.call_all<&rl::Trainer::step>(batch)));
    }
  });
}

/// On the same cores the trainer would take longer than the engine, which would then stand idle. So
/// it trains on one group, as if it had more cores. The time runs from the first weights to the
/// last batch.
void measure_slots(rl::Run& run) {
  std::optional<std::chrono::steady_clock::time_point> start;
  std::chrono::duration<double> time{};
  double slot_seconds = 0;
  std::vector<double> lengths;
  const auto publish = [&](const Trainers& trainers) {
    if (!start) start = std::chrono::steady_clock::now();
    return run.publish(trainers);
  };
  const auto players = run.hire<Player>("rollout");
  train(run, players, publish, [&](rl::Batch& batch) {
    time = std::chrono::steady_clock::now() - start.value();
    for (const rl::Experience& group : batch.groups) {
      for (const rl::Episode& episode : group.samples.episodes) {
        slot_seconds += episode.turns.back().slot_seconds;
        lengths.push_back(static_cast<double>(episode.policy_tokens()));
      }
    }
    batch.groups.resize(1);
  });
  const auto slots = static_cast<double>(run.config().inference.max_sequences * players.size());
  report("slots_in_use", slot_seconds / slots / time.count());
  report("answer_tokens_p50", percentile(lengths, 0.5));
  report("answer_tokens_p99", percentile(lengths, 0.99));
}

/// Times each update after the warm-up, from its publication to the end of one group's sampling,
/// less the time for such a group alone.
void measure_updates(rl::Run& run) {
  const auto players = run.hire<Player>("rollout");
  const auto play = [&](const rl::Weights& weights) {
    players[0].call<&Player::generate>(rl::Prompt{"1+1?"}, weights).get();
  };
  std::array<std::vector<double>, 2> seconds;
  std::vector<double> shares;
  train(run, players, [&](const Trainers& trainers) {
    const bool is_whole = run.step() % 2 == 1;
    rl::Weights weights;
    const double with_update = seconds_of([&] {
      weights = run.publish(trainers);
      if (is_whole) weights.delta.reset();
      play(weights);
    });
    if (run.step() <= run.config().trainer.lr_warmup_steps) return weights;
    seconds.at(is_whole ? 1 : 0).push_back(with_update - seconds_of([&] { play(weights); }));
    if (!is_whole) shares.push_back(weights.delta.value().share);
    return weights;
  });
  report("delta_update_s", percentile(seconds[0], 0.5));
  report("whole_update_s", percentile(seconds[1], 0.5));
  report("delta_share_least", std::ranges::min(shares));
  report("delta_share_most", std::ranges::max(shares));
}

void measure(const std::string& mode, rl::Run& run) {
  if (mode == "decode") return measure_decoding(run);
  if (mode == "delta") return measure_updates(run);
  if (mode != "slots") throw std::runtime_error("the mode is decode, slots or delta");
  measure_slots(run);
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  return rlrun::run_main(argc, argv, [&](const rlrun::Session& session) {
    rlrun::rl::Run run(session, std::max(argc - 1, 1), argv + 1);
    bench::measure(argv[1], run);
  });
}
