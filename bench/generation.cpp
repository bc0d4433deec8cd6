// Generation: bench_generation MODE CONFIG.toml... [--set KEY=VALUE]...
//
//     decode     the built-in engine's tokens a second, with even lengths and with uneven ones
//     slots      a run whose episodes have a long-tailed number of turns
//     delta      a run whose engine gets some updates as deltas, and some whole
#include <rlrun/rl.hpp>

#include <cmath>
#include <deque>
#include <random>

#include "measure.hpp"

namespace bench {
namespace {

namespace rl = rlrun::rl;
using Trainers = rlrun::Group<rl::Trainer>;

/// bench/llama_peer.py has the same lengths. The uneven ones have a mean of 96.
constexpr long kEvenLength = 128;
constexpr std::array kUnevenLengths{16L, 64L, 24L, 384L, 32L, 128L, 40L, 80L};
constexpr long kUnevenRequests = 256;

/// Asks the task's question again and again. The number of turns has a Pareto distribution, with a
/// mean of about 4 and a limit of 64.
struct LongTail {
  static rlrun::Async<> play(const rl::Prompt& prompt, rl::AsyncDialogue& dialogue) {
    std::mt19937_64 random(dialogue.seed());
    const double turns = std::min(1 / (1 - std::uniform_real_distribution()(random)), 64.0);
    for (int turn = 1; turn <= turns; ++turn) co_await rl::SingleTurn::play(prompt, dialogue);
  }
};
using LongTailPlayer = rl::Rollout<LongTail>;
RLRUN_ACTOR(LongTailPlayer, generate);

struct FirstAnswer {
  static double score(const rl::Prompt& prompt, const rl::Episode& episode) {
    return episode.turns.at(1).text == prompt.answer ? 1 : 0;
  }
};
using FirstAnswerJudge = rl::Scorer<FirstAnswer>;
RLRUN_ACTOR(FirstAnswerJudge, score);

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

/// The loop of `rlrun train`, without a reference model. `publish` gives each step's weights.
template <class Player, class Judge>
void train(rl::Run& run, const rlrun::Group<Player>& players,
           const std::function<rl::Weights(const Trainers&)>& publish) {
  const auto judges = run.hire<Judge>("reward");
  run.until_finished(run.hire<rl::Trainer>("trainer"), [&](const Trainers& trainers) {
    std::deque<rl::Sampling> ahead;
    for (long next = run.step(); !run.finished(); ahead.pop_front()) {
      const rl::Weights weights = publish(trainers);
      while (next <= run.step() + run.config().steps_ahead()) {
        ahead.push_back(run.sample(next++, [&, weights](const rl::Prompt& prompt) {
          const auto samples = players.template call_any<&Player::generate>(prompt, weights);
          return rl::Work{samples, judges.template call_any<&Judge::score>(samples)};
        }));
      }
      const rl::Batch batch = ahead.front().collect();
      run.commit(trainers, rlrun::get(trainers.call_all<&rl::Trainer::step>(batch)));
    }
  });
}

using Judge = rl::Scorer<rl::BuiltInReward>;
RLRUN_ACTOR(Judge, score);

/// Times each update after the warm-up, from its publication to the end of one group's sampling,
/// less the time for such a group alone.
void measure_updates(rl::Run& run) {
  const auto players = run.hire<rl::BuiltInRollout>("rollout");
  const auto play = [&](const rl::Weights& weights) {
    players[0].call<&rl::BuiltInRollout::generate>(rl::Prompt{"1+1?"}, weights).get();
  };
  std::array<std::vector<double>, 2> seconds;
  std::vector<double> shares;
  train<rl::BuiltInRollout, Judge>(run, players, [&](const Trainers& trainers) {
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
  train<LongTailPlayer, FirstAnswerJudge>(run, run.hire<LongTailPlayer>("rollout"),
                                          std::bind_front(&rl::Run::publish, &run));
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  return rlrun::run_main(argc, argv, [&](const rlrun::Session& session) {
    rlrun::rl::Run run(session, std::max(argc - 1, 1), argv + 1);
    bench::measure(argv[1], run);
  });
}
