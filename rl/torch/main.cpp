// The commands that need LibTorch. The pipelines of `train` and `sft` use only the public API.
#include <rlrun/rl.hpp>

#include <sysexits.h>

#include <algorithm>
#include <chrono>
#include <deque>
#include <iostream>
#include <map>

#include "base/log.hpp"
#include "rl/commands/commands.hpp"

namespace {

namespace rl = rlrun::rl;

using Player = rl::Rollout<rl::SingleTurn>;
RLRUN_ACTOR(Player, generate);

using Judge = rl::Scorer<rl::BuiltInReward>;
RLRUN_ACTOR(Judge, score);

const std::map<std::string, const char*> kHelp{
    {"train",
     R"(Trains a model with GRPO or PPO. If output_dir holds a checkpoint, the run resumes from it.
docs/configuration.md lists the keys; examples/grpo/reverse.toml is a start.)"},
    {"sft",
     R"(Fine-tunes a model on prompts with their completions, or on chats. It resumes as `train` does.
docs/experiments.md lists the keys; examples/experiments/sft.toml is a start.)"},
    {"generate",
     R"(Answers each prompt of a file, into output_dir/generations.jsonl. The same command resumes it.
docs/experiments.md lists the keys; examples/experiments/generate.toml is a start.)"},
    {"tune",
     R"(Runs the trials of the [search] table, ranks them, and writes the best settings to best.toml.
docs/experiments.md lists the keys; examples/experiments/search.toml is a start.)"},
    {"submit",
     R"(Checks the settings, writes them and rl.sh under output_dir, and calls sbatch; with --dry-run, it
does not call it. It takes the files of train, sft, generate and tune, and those of prime-rl.
docs/submit.md lists the keys; examples/experiments/slurm.toml is a start.)"}};

void train(rl::Run& run) {
  const rl::Config& config = run.config();
  const auto trainers = run.hire<rl::Trainer>("trainer");
  const auto rollouts = run.hire<Player>("rollout");
  const auto judges = run.hire<Judge>("reward");
  std::optional<rlrun::Group<rl::Reference>> references;
  if (config.trainer.kl > 0) references = run.hire<rl::Reference>("reference");

  run.evaluate_with(
      [=](const rl::Samples& samples) { return judges.call_any<&Judge::score>(samples); });

  const auto sample = [&](long step, const rl::Weights& weights) {
    return run.sample(step, [&, weights](const rl::Prompt& prompt) {
      const auto samples = rollouts.call_any<&Player::generate>(prompt, weights);
      rl::Work work{samples, judges.call_any<&Judge::score>(samples)};
      if (references) work.reference = references->call_any<&rl::Reference::logprobs>(samples);
      return work;
    });
  };

  run.until_finished(trainers, [&](const rlrun::Group<rl::Trainer>& learners) {
    std::deque<rl::Sampling> ahead;
    for (long next = run.step(); !run.finished(); ahead.pop_front()) {
      const rl::Weights weights = run.publish(learners);
      while (next <= run.step() + config.max_staleness) ahead.push_back(sample(next++, weights));
      const rl::Batch batch = ahead.front().collect();
      run.commit(learners, rlrun::get(learners.call_all<&rl::Trainer::step>(batch)));
    }
  });
}

void fine_tune(rl::Run& run) {
  run.until_finished(
      run.hire<rl::Trainer>("trainer"), [&](const rlrun::Group<rl::Trainer>& learners) {
        run.commit(learners, rlrun::get(learners.call_all<&rl::Trainer::step>(run.examples())));
      });
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc < 2 || !kHelp.contains(argv[1]))
    throw rlrun::Error("this program is for `rlrun` to start");
  const std::string command = argv[1];
  const std::vector<std::string> arguments(argv + 2, argv + argc);
  if (std::ranges::count(arguments, "--help") + std::ranges::count(arguments, "-h") > 0) {
    std::cout << "Usage: rlrun " << command << " CONFIG.toml... [--set KEY=VALUE]..."
              << (command == "submit" ? " [--dry-run]" : "") << "\n\n"
              << kHelp.at(command)
              << "\n\nLater files override earlier ones, and --set overrides them all.\n"
                 "--TABLE.KEY VALUE is short for --set TABLE.KEY=VALUE.\n";
    return 0;
  }
  if (command == "submit") return rl::submit(arguments), 0;
  bool has_all_rows = true;
  const int status = rlrun::run_main(argc, argv, [&](const rlrun::Session& session) {
    if (command == "generate") {
      has_all_rows = rl::generate_rows(session, arguments);
      return;
    }
    if (command == "tune") return rl::tune(session, arguments);
    const bool is_sft = command == "sft";
    rl::Run run(session, argc - 1, argv + 1, {},
                is_sft ? rl::Method::supervised : rl::Method::reinforcement);
    if (!run.finished()) (is_sft ? fine_tune : train)(run);
  });
  return has_all_rows ? status : EX_TEMPFAIL;
} catch (const std::exception& error) {
  rlrun::report(error.what());
  return 1;
}
