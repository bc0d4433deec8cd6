// Four callers add to a snapshotted ledger, on a node labelled role=worker, until the file `stop`
// appears. Then it checks that each add that was answered counts exactly once, and exits with 0.
#include <rlrun/rlrun.hpp>

#include <filesystem>
#include <fstream>
#include <future>
#include <iostream>
#include <random>

using namespace std::chrono_literals;

/// What one series of adds, of 1, 2, 3 and so on, has come to.
struct Page {
  std::uint64_t count = 0;
  std::uint64_t sum = 0;
};
using Pages = std::map<std::string, Page>;

class Ledger {
 public:
  std::uint64_t add(const std::string& series, std::uint64_t amount) {
    pages_[series].sum += amount;
    return ++pages_[series].count;
  }
  [[nodiscard]] Pages save() const { return pages_; }
  void restore(Pages pages) { pages_ = std::move(pages); }

 private:
  Pages pages_;
};
RLRUN_ACTOR(Ledger, add, save);

/// It may be killed too, so what it has been answered is in a file, named after its series.
class Caller {
 public:
  void add_some(const rlrun::Actor<Ledger>& ledger) {
    std::vector<rlrun::Ref<std::uint64_t>> counts;
    while (counts.size() < 8) counts.push_back(ledger.call<&Ledger::add>(series_, ++sent_));
    for (const auto& count : counts) {
      const bool is_right = count.get() == ++answered_;
      answers_ << (is_right ? '+' : '!') << std::flush;
    }
  }

 private:
  std::string series_ = std::to_string(std::random_device()());
  std::ofstream answers_{"answers/" + series_};
  std::uint64_t sent_ = 0;
  std::uint64_t answered_ = 0;
};
RLRUN_ACTOR(Caller, add_some);

std::uint64_t check(Pages pages) {
  std::uint64_t total = 0;
  for (const auto& file : std::filesystem::directory_iterator("answers")) {
    std::string answers;
    std::ifstream(file.path()) >> answers;
    const auto [count, sum] = pages[file.path().filename()];
    if (answers.find('!') != std::string::npos || count < answers.size() ||
        sum != count * (count + 1) / 2) {
      throw std::runtime_error("the ledger is wrong about " + file.path().string());
    }
    total += answers.size();
  }
  return total;
}

int main(int argc, char** argv) {
  return rlrun::run_main(argc, argv, [](const rlrun::Session& /*session*/) {
    std::filesystem::create_directory("answers");
    const auto keeper = rlrun::supervise({.max_restarts = 1000, .backoff = 0s});
    const auto ledger = rlrun::spawn<Ledger>({.name = "ledger",
                                              .on = rlrun::Labels{{"role", "worker"}},
                                              .supervisor = keeper,
                                              .retry = true,
                                              .snapshot = true});
    const auto nodes = rlrun::nodes();
    std::vector<rlrun::Actor<Caller>> callers;
    callers.reserve(4);
    for (std::size_t rank = 0; rank < 4; ++rank) {
      callers.push_back(rlrun::spawn<Caller>({.name = "caller" + std::to_string(rank),
                                              .on = nodes[rank % nodes.size()],
                                              .supervisor = keeper}));
    }
    const auto add_some = [&](std::size_t rank) {
      return callers[rank].call<&Caller::add_some>(ledger);
    };
    std::vector<std::future<void>> loops;
    loops.reserve(callers.size());
    for (std::size_t rank = 0; rank < callers.size(); ++rank) {
      loops.push_back(std::async(std::launch::async, [&, rank] {
        while (!std::filesystem::exists("stop")) {
          try {
            add_some(rank).get();
          } catch (const rlrun::Restarted&) {
            continue;  // It begins a new series.
          }
        }
      }));
    }
    std::cout << "adding\n" << std::flush;
    for (auto& loop : loops) loop.get();
    std::cout << check(ledger.call<&Ledger::save>().get()) << " adds count exactly once\n";
  });
}
