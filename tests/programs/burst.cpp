// Queues 100 short calls to an actor on the last node, and then one that crashes or hangs, as the
// argument says. It prints how many of the short ones were answered.
#include <rlrun/rlrun.hpp>

#include <csignal>
#include <iostream>
#include <thread>

namespace {

using namespace std::chrono_literals;

struct Counter {
  void await(const rlrun::Channel<int>& gate) { count = gate.receive().value_or(0); }
  int next() { return count++; }
  void end(bool crashes) const {
    if (crashes && count > 0) std::raise(SIGKILL);
    std::this_thread::sleep_for(1h);
  }
  int count = 0;
};
RLRUN_ACTOR(Counter, await, next, end);

}  // namespace

int main(int argc, char** argv) {
  return rlrun::run_main(argc, argv, [&](const rlrun::Session& /*session*/) {
    const auto counter = rlrun::spawn<Counter>({.on = rlrun::nodes().back()}).pinned();
    const auto gate = rlrun::channel<int>({});
    counter.call<&Counter::await>(gate);
    std::vector<rlrun::Ref<int>> numbers(100);
    for (auto& number : numbers) number = counter.call<&Counter::next>();
    counter.call<&Counter::end>(argv[argc - 1] == std::string("crash"));
    gate.send(0);
    int answered = 0;
    for (const auto& number : numbers) answered += number.get(30s) == answered ? 1 : 0;
    std::cout << answered << " answered\n";
  });
}
