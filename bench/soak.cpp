// Ten minutes of mixed work and kills, and what the processes that outlive them hold.
#include <csignal>
#include <filesystem>
#include <fstream>
#include <map>
#include <thread>

#include "parts.hpp"
#include "probe.hpp"

namespace bench {
namespace {

constexpr int kMinutes = 10;

std::size_t size_of(const rlrun::Buffer& buffer) { return buffer.bytes().size(); }
RLRUN_TASK(size_of);

/// What it has allocated, without the store's pages and its program's.
double private_mib(int pid) {
  std::ifstream status("/proc/" + std::to_string(pid) + "/status");
  std::string word;
  while (status >> word && word != "RssAnon:") continue;
  double kib = 0;
  if (!(status >> kib)) throw std::runtime_error("process " + std::to_string(pid) + " is gone");
  return kib / 1024;
}

double descriptors(int pid) {
  const std::filesystem::directory_iterator all("/proc/" + std::to_string(pid) + "/fd");
  return static_cast<double>(std::distance(begin(all), end(all)));
}

void soak_round(const rlrun::Group<Probe>& probes, std::size_t round) {
  const std::vector<std::byte> source(kMiB / 4);
  const auto object = put_bytes(source);
  const auto read = probes.call_all<&Probe::read>(object);
  kill(probes[1 + round % (probes.size() - 1)].call<&Probe::pid>().get(), SIGKILL);
  rlrun::get(read);
  for (int i = 0; i < 100; ++i) rlrun::get(probes.call_all<&Probe::nop>());
  rlrun::task<&size_of>(object).get();
  const auto visitor = rlrun::spawn<Probe>({.on = rlrun::reserve({{{.cpus = 1}}})});
  visitor.call<&Probe::read>(object).get();
  visitor.kill();
}

}  // namespace

void soak() {
  const auto supervisor =
      rlrun::supervise({.max_restarts = 1000, .within = std::chrono::seconds(1), .backoff = {}});
  const auto probes = rlrun::spawn_group<Probe>(6, {.supervisor = supervisor, .retry = true});
  const std::map<std::string, int> watched{{"head", head_pid()},
                                           {"daemon", probes[0].call<&Probe::daemon_pid>().get()},
                                           {"driver", getpid()},
                                           {"actor", probes[0].call<&Probe::pid>().get()}};
  std::size_t rounds = 0;
  for (int minute = 1; minute <= kMinutes; ++minute) {
    const auto end = std::chrono::steady_clock::now() + std::chrono::minutes(1);
    while (std::chrono::steady_clock::now() < end) {
      soak_round(probes, rounds++);
      std::this_thread::sleep_for(std::chrono::milliseconds(100));
    }
    if (minute != 2 && minute != kMinutes / 2 && minute != kMinutes) continue;
    for (const auto& [who, pid] : watched) {
      report("soak_" + who + "_mib_at_minute_" + std::to_string(minute), private_mib(pid));
      report("soak_" + who + "_descriptors_at_minute_" + std::to_string(minute), descriptors(pid));
    }
  }
  report("soak_kills", static_cast<double>(rounds));
}

}  // namespace bench
