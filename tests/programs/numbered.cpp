// Trains on the prompts "0=" to "99=", which take uneven times, with the fault that FAULT names.
// For each batch, it adds a line to OUTPUT_DIR/batches.jsonl before it trains on it.
#include <rlrun/rl.hpp>

#include <unistd.h>

#include <cmath>
#include <csignal>
#include <deque>
#include <fstream>
#include <iostream>
#include <thread>

namespace {

namespace rl = rlrun::rl;
using namespace std::chrono_literals;

bool has_fault(std::string_view name) {
  const char* fault = std::getenv("FAULT");  // NOLINT(concurrency-mt-unsafe)
  return fault != nullptr && fault == name;
}

void hang() {
  std::cerr << "hanging" << std::endl;  // NOLINT(performance-avoid-endl)
  for (;;) pause();
}

struct Uneven {
  static void play(const rl::Prompt& prompt, rl::Dialogue& dialogue) {
    std::this_thread::sleep_for(std::stoi(prompt.text) % 7 * 3ms);
    if (has_fault("hang") && prompt.text == "13=") hang();
    if (has_fault("freeze") && prompt.step == 1 && rlrun::self().rank == 1 &&
        rlrun::self().incarnation == 0) {
      std::raise(SIGSTOP);
    }
    if (has_fault("hang-first") && prompt.index == 0) hang();
    if (has_fault("hang-at-3") && prompt.step == 3) hang();
    if (has_fault("throw") && prompt.step > 0) throw std::runtime_error("the engine broke");
    if (has_fault("die") && prompt.step > 0) {
      std::cerr << "the engine broke\n";
      _exit(3);
    }
    rl::SingleTurn::play(prompt, dialogue);
  }
};

class Player {
 public:
  explicit Player(const rl::Config& config) : rollout_(config) {}

  rl::Samples generate(const rl::Prompt& prompt, const rl::Weights& weights) {
    if (prompt.step == 2 &&
        (has_fault("always-lost") || (has_fault("lost") && weights.lineage == 1))) {
      throw rlrun::ObjectLost("the weights went with their node");
    }
    rl::Samples samples = rollout_.generate(prompt, weights);
    std::ofstream("sampled.txt", std::ios::app) << prompt.step << '\n';
    // As an engine would whose cache outlives an update.
    if (has_fault("stale") && prompt.index % 4 == 0) samples.episodes[0].turns[1].version = 0;
    if (has_fault("nan") && prompt.step == 1) samples.episodes[0].turns[1].logprobs[0] = NAN;
    return samples;
  }

 private:
  rl::Rollout<Uneven> rollout_;
};
RLRUN_ACTOR(Player, generate);

struct Odd {
  static double score(const rl::Prompt& prompt, const rl::Episode& episode) {
    if (has_fault("hang") && prompt.text == "31=") hang();
    if (has_fault("nan") && prompt.text == "13=") return NAN;
    return episode.turns[1].tokens[0] % 2;
  }
};
using Judge = rl::Scorer<Odd>;
RLRUN_ACTOR(Judge, score);

void log_batch(const rl::Config& config, const rl::Batch& batch) {
  std::string groups;
  for (const rl::Experience& group : batch.groups) {
    std::string answers;
    for (const rl::Episode& episode : group.samples.episodes) {
      answers += (answers.empty() ? "\"" : ",\"") + episode.turns[1].text + "\"";
    }
    groups += std::string(groups.empty() ? "" : ",") + R"({"prompt":)" +
              std::to_string(std::stoi(group.samples.prompt.text)) + R"(,"version":)" +
              std::to_string(group.samples.episodes[0].turns[1].version) + R"(,"answers":[)" +
              answers + "]}";
  }
  std::ofstream(config.output_dir / "batches.jsonl", std::ios::app)
      << R"({"step":)" << batch.step << R"(,"groups":[)" << groups << "]}\n";
}

}  // namespace

int main(int argc, char** argv) {
  return rlrun::run_main(argc, argv, [&](const rlrun::Session& session) {
    rl::Dataset data{std::vector<rl::Prompt>(has_fault("fewer") ? 99 : 100)};
    for (int i = 0; rl::Prompt & prompt : data.training) prompt.text = std::to_string(i++) + "=";
    rl::Run run(session, argc, argv, data);
    const auto trainers = run.hire<rl::Trainer>("trainer");
    const auto players = run.hire<Player>("rollout");
    const auto judges = run.hire<Judge>("reward");

    run.until_finished(trainers, [&](const rlrun::Group<rl::Trainer>& learners) {
      std::deque<rl::Sampling> ahead;
      for (long next = run.step(); !run.finished(); ahead.pop_front()) {
        if (has_fault("killed-at-15") && run.step() == 15) std::raise(SIGKILL);
        const rl::Weights weights = run.publish(learners);
        while (next <= run.step() + run.config().steps_ahead()) {
          ahead.push_back(run.sample(next++, [&, weights](const rl::Prompt& prompt) {
            const auto samples = players.call_any<&Player::generate>(prompt, weights);
            return rl::Work{samples, judges.call_any<&Judge::score>(samples)};
          }));
        }
        const rl::Batch batch = ahead.front().collect();
        log_batch(run.config(), batch);
        run.commit(learners, rlrun::get(learners.call_all<&rl::Trainer::step>(batch)));
      }
    });
  });
}
