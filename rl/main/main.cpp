// `rlrun-train`, the executable behind `rlrun train`, `sft`, `generate`, `eval`, `tune` and
// `submit`.
#include <rlrun/rl.hpp>

#include <sysexits.h>

#include <algorithm>
#include <iostream>
#include <map>

#include "base/log.hpp"
#include "rl/commands/commands.hpp"
#include "rl/main/interrupt.hpp"
#include "rl/main/pipelines.hpp"

namespace {

namespace rl = rlrun::rl;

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
    {"eval",
     R"(Evaluates model.name, or the model, checkpoint or run that --model names, on the config's held-out
prompts and evaluation sets. The results go to output_dir/evals. docs/evaluation.md lists the keys.)"},
    {"tune",
     R"(Runs the trials of the [search] table, ranks them, and writes the best settings to best.toml.
docs/experiments.md lists the keys; examples/experiments/search.toml is a start.)"},
    {"submit",
     R"(Checks the settings, writes them and rl.sh under output_dir, and calls sbatch; with --dry-run, it
does not call it. It takes the files of train, sft, generate and tune, and those of prime-rl.
docs/submit.md lists the keys; examples/experiments/slurm.toml is a start.)"}};

}  // namespace

int main(int argc, char** argv) try {
  if (argc < 2 || !kHelp.contains(argv[1]))
    throw rlrun::Error("this program is for `rlrun` to start");
  const std::string command = argv[1];
  const std::vector<std::string> arguments(argv + 2, argv + argc);
  if (std::ranges::count(arguments, "--help") + std::ranges::count(arguments, "-h") > 0) {
    std::cout << "Usage: rlrun " << command << " CONFIG.toml... [--set KEY=VALUE]..."
              << (command == "submit" ? " [--dry-run]" : "")
              << (command == "eval" ? " [--model NAME]" : "") << "\n\n"
              << kHelp.at(command)
              << "\n\nLater files override earlier ones, and --set overrides them all.\n"
                 "--TABLE.KEY VALUE is short for --set TABLE.KEY=VALUE.\n";
    return 0;
  }
  if (command == "submit") return rl::submit(arguments), 0;
  bool is_complete = true;
  const int status = rlrun::run_main(argc, argv, [&](const rlrun::Session& session) {
    rl::stop_on_interrupt();
    if (command == "generate" || command == "eval") {
      is_complete = command == "eval" ? rl::evaluate_model(session, arguments)
                                      : rl::generate_rows(session, arguments);
      return;
    }
    if (command == "tune") return rl::tune(session, arguments);
    const bool is_sft = command == "sft";
    rl::Run run(session, argc - 1, argv + 1, {},
                is_sft ? rl::Method::supervised : rl::Method::reinforcement);
    if (!run.finished()) (is_sft ? rl::fine_tune : rl::train)(run);
  });
  rl::end_if_interrupted();
  return is_complete ? status : EX_TEMPFAIL;
} catch (const std::exception& error) {
  rlrun::report(error.what());
  return 1;
}
