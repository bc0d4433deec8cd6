// The simulation's command. See docs/supervision.md.
#include <CLI/CLI.hpp>

#include "simulation/scenarios.hpp"

int main(int argc, char** argv) {
  using namespace rlrun::simulation;
  const std::map<std::string, PlantedBug> bugs{
      {"no-fencing", PlantedBug::no_fencing},
      {"early-acknowledgement", PlantedBug::acknowledging_before_the_journal}};
  Settings settings{.seed = 1};
  std::uint64_t count = 1;
  std::size_t nodes = 0;
  std::size_t calls = 0;
  std::string bug;
  CLI::App app("Runs rlrun's services in memory, under faults that a seed picks.");
  app.add_option("--seed", settings.seed, "The first seed");
  app.add_option("--count", count, "How many seeds to run");
  // Each node has one spare CPU, so fewer nodes could not take the actors of one that crashes.
  app.add_option("--nodes", nodes, "Run one large cluster instead, with 20 actors a node")
      ->check(CLI::Range(21, 100'000));
  app.add_option("--object-calls", calls, "Only count the head's messages during so many calls");
  app.add_option("--plant", bug, "A bug that the checks must catch")->check(CLI::IsMember(bugs));
  app.add_flag("--trace", settings.traced, "Print every message and fault");
  CLI11_PARSE(app, argc, argv);
  if (!bug.empty()) settings.bug = bugs.at(bug);
  if (calls > 0) {
    fmt::print("{} messages reached the head\n", run_object_stream(settings, calls));
    return 0;
  }

  std::uint64_t steps = 0;
  std::uint64_t failed = 0;
  for (const std::uint64_t end = settings.seed + count; settings.seed < end; ++settings.seed) {
    try {
      steps += nodes > 0 ? run_large(settings, nodes) : run_seed(settings);
    } catch (const std::exception& error) {
      ++failed;
      fmt::print("{}\n  To replay it: {} --trace --seed {}{}{}\n", error.what(), argv[0],
                 settings.seed, nodes > 0 ? fmt::format(" --nodes {}", nodes) : "",
                 bug.empty() ? "" : " --plant " + bug);
      std::fflush(stdout);
    }
  }
  fmt::print("{} of {} seeds passed, in {} steps\n", count - failed, count, steps);
  return failed == 0 ? 0 : 1;
}
