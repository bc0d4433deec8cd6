// Ten minutes of mixed work and kills, and what the processes that outlive them hold.
#include <csignal>
#include <filesystem>
#include <map>
#include <thread>

#include "parts.hpp"
#include "probe.hpp"
#include "processes.hpp"

namespace bench {
namespace {

constexpr int kMinutes = 10;

std::size_t size_of(const rlrun::Buffer& buffer) { return buffer.bytes().size(); }
RLRUN_TASK(size_of);

/// `RssAnon` is what it has allocated, without the store's pages and its program's.
void report_use(const std::string& who, int pid, int minute) {
  const std::string when = "_at_minute_" + std::to_string(minute);
  report("soak_" + who + "_mib" + when, static_cast<double>(status_of(pid, "RssAnon")) / 1024);
  const std::filesystem::directory_iterator all("/proc/" + std::to_string(pid) + "/fd");
  report("soak_" + who + "_descriptors" + when,
         static_cast<double>(std::distance(begin(all), end(all))));
}

void kill_process(int pid) { kill(pid, SIGKILL); }
RLRUN_TASK(kill_process);

int find_daemon() { return daemon_pid(); }
RLRUN_TASK(find_daemon);

/// Rank r stays on node r modulo their number.
using Probes = std::vector<rlrun::Actor<Probe>>;

void call_all(const Probes& probes, const auto& call) {
  std::vector<rlrun::Ref<void>> answers(probes.size());
  std::ranges::transform(probes, answers.begin(), call);
  rlrun::get(answers);
}

void soak_round(const std::vector<rlrun::Node>& nodes, const Probes& probes, std::size_t round) {
  const std::vector<std::byte> source(kMiB / 4);
  const auto object = put_bytes(source);
  const std::size_t victim = 1 + round % (probes.size() - 1);
  const auto killed = rlrun::task<&kill_process>({.on = nodes[victim % nodes.size()]},
                                                 probes[victim].call<&Probe::pid>().get());
  call_all(probes, [&](const auto& probe) { return probe.template call<&Probe::read>(object); });
  killed.get();
  for (int i = 0; i < 100; ++i) {
    call_all(probes, [](const auto& probe) { return probe.template call<&Probe::nop>(); });
  }
  rlrun::task<&size_of>(object).get();
  const auto visitor = rlrun::spawn<Probe>({.on = rlrun::reserve({{{.cpus = 1}}})});
  visitor.call<&Probe::read>(object).get();
  visitor.kill();
}

}  // namespace

void soak() {
  const auto supervisor =
      rlrun::supervise({.max_restarts = 1000, .within = std::chrono::seconds(1), .backoff = {}});
  const std::vector<rlrun::Node> nodes = rlrun::nodes();
  Probes probes;
  while (probes.size() < 6) {
    probes.push_back(rlrun::spawn<Probe>(
        {.on = nodes[probes.size() % nodes.size()], .supervisor = supervisor, .retry = true}));
  }
  const std::map<std::string, int> watched{
      {"head", head_pid()},
      {"daemon", rlrun::task<&find_daemon>({.on = nodes[0]}).get()},
      {"driver", getpid()},
      {"actor", probes[0].call<&Probe::pid>().get()}};
  std::size_t rounds = 0;
  for (int minute = 1; minute <= kMinutes; ++minute) {
    const auto end = std::chrono::steady_clock::now() + std::chrono::minutes(1);
    while (std::chrono::steady_clock::now() < end) {
      soak_round(nodes, probes, rounds++);
      std::this_thread::sleep_for(std::chrono::milliseconds(100));
    }
    if (minute != 2 && minute != kMinutes / 2 && minute != kMinutes) continue;
    for (const auto& [who, pid] : watched) report_use(who, pid, minute);
  }
  report("soak_kills", static_cast<double>(rounds));
}

}  // namespace bench
