// One transfer against a broadcast to all other nodes, whole and with a receiver lost on the way.
// It signals the daemons of two nodes, so it needs a cluster of its own.
#include <rlrun/rlrun.hpp>

#include <unistd.h>

#include <csignal>
#include <thread>

#include "measure.hpp"
#include "parts.hpp"
#include "processes.hpp"

namespace bench {
namespace {

constexpr std::size_t kSize = 128 * kMiB;

struct Saboteur {
  void signal_daemon(int signal, double after_seconds) const {
    std::this_thread::sleep_for(std::chrono::duration<double>(after_seconds));
    kill(daemon, signal);
  }

  pid_t daemon = daemon_pid();
};
RLRUN_ACTOR(Saboteur, signal_daemon);

rlrun::Ref<rlrun::Buffer> make_weights() {
  rlrun::MutableBuffer buffer = rlrun::allocate(kSize);
  std::ranges::fill(buffer.bytes(), std::byte{1});
  return std::move(buffer).seal();
}

double time_to_reach(const std::vector<rlrun::Node>& nodes) {
  return median_of(3, [&] {
    const auto weights = make_weights();
    return seconds_of([&] { rlrun::broadcast(weights, nodes).get(); });
  });
}

/// Until all the others have it.
double time_without_a_receiver(int signal, double after_seconds) {
  std::vector<rlrun::Node> nodes = rlrun::nodes();
  const auto saboteur = rlrun::spawn<Saboteur>({.on = nodes[2]}).pinned();
  const auto weights = make_weights();
  // Nodes form the chain in the order in which they ask. With a head start, all depend on this one.
  rlrun::broadcast(weights, {nodes[2]});
  std::this_thread::sleep_for(std::chrono::milliseconds(300));
  const double seconds = seconds_of([&] {
    saboteur.call<&Saboteur::signal_daemon>(signal, after_seconds);
    nodes.erase(nodes.begin() + 2);
    rlrun::broadcast(weights, nodes).get();
  });
  std::ignore = rlrun::wait(std::vector{saboteur.call<&Saboteur::signal_daemon>(SIGKILL, 0.0)}, 1);
  return seconds;
}

}  // namespace

void broadcast() {
  const auto nodes = rlrun::nodes();
  const double one = time_to_reach({nodes.at(1)});
  report("one_transfer_s", one);
  report("broadcast_s", time_to_reach(nodes));
  report("broadcast_with_a_killed_receiver_s", time_without_a_receiver(SIGKILL, one / 2));
  report("broadcast_with_a_stopped_receiver_s", time_without_a_receiver(SIGSTOP, one / 2));
}

}  // namespace bench
