// How long a killed actor and a killed head take to work again, under a stream of calls.
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <rlrun/rlrun.hpp>
#include <thread>

#include "measure.hpp"

namespace bench {
namespace {

constexpr int kKills = 21;

struct Witness {
  [[nodiscard]] int pid() const { return own; }
  int own = getpid();
};
RLRUN_ACTOR(Witness, pid);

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

void measure() {
  const auto steady = rlrun::spawn<Witness>({.on = rlrun::nodes().back()});
  // A call that fails ends the benchmark.
  const std::jthread stream([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) steady.call<&Witness::pid>().get();
  });
  const auto victim = rlrun::spawn<Witness>(
      {.supervisor = rlrun::supervise({.max_restarts = kKills, .backoff = {}}), .retry = true});
  report_ms("actor_killed_to_answer", [&] {
    const int pid = victim.call<&Witness::pid>().get();
    return seconds_of([&] {
      kill(pid, SIGKILL);
      while (victim.call<&Witness::pid>().get() == pid) {
      }
    });
  });
  report_ms("head_killed_to_new_actors_answer", [] {
    const int head = head_pid();
    return seconds_of([&] {
      kill(head, SIGKILL);
      rlrun::spawn<Witness>({}).call<&Witness::pid>().get();
    });
  });
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  return rlrun::run_main(argc, argv, [](const rlrun::Session& /*session*/) { bench::measure(); });
}
