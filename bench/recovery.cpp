// How long a killed actor and a killed head take to work again, under a stream of calls.
#include <array>
#include <csignal>
#include <cstdio>
#include <memory>
#include <thread>

#include "parts.hpp"
#include "probe.hpp"
#include "processes.hpp"

namespace bench {
namespace {

constexpr int kKills = 21;

void report_ms(const std::string& name, const auto& measure) {
  std::vector<double> samples(kKills);
  std::ranges::generate(samples, [&] {
    // The launcher gives up on a head that dies as soon as it starts.
    std::this_thread::sleep_for(std::chrono::milliseconds(300));
    return 1000 * measure();
  });
  report(name + "_median_ms", percentile(samples, 0.5));
  report(name + "_most_ms", std::ranges::max(samples));
}

}  // namespace

int head_pid() {
  const std::unique_ptr<std::FILE, decltype(&pclose)> status(
      // NOLINTNEXTLINE(bugprone-command-processor): the command is fixed
      popen("rlrun status --json | grep -oP '\"head_pid\":\\K\\d+'", "r"), pclose);
  std::array<char, 32> line{};
  if (!status || std::fgets(line.data(), line.size(), status.get()) == nullptr) {
    throw std::runtime_error("rlrun status does not name the head");
  }
  return std::stoi(line.data());
}

void recovery() {
  const auto steady = rlrun::spawn<Probe>({.on = rlrun::nodes().back()});
  // A call that fails ends the benchmark.
  const std::jthread stream([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) steady.call<&Probe::pid>().get();
  });
  const auto victim =
      rlrun::spawn<Probe>({.on = rlrun::self().node,
                           .supervisor = rlrun::supervise({.max_restarts = kKills, .backoff = {}}),
                           .retry = true});
  report_ms("actor_killed_to_answer", [&] { return seconds_to_restart(victim); });
  report_ms("head_killed_to_new_actors_answer", [] {
    const int head = head_pid();
    return seconds_of([&] {
      kill(head, SIGKILL);
      rlrun::spawn<Probe>({}).call<&Probe::pid>().get();
    });
  });
}

}  // namespace bench
