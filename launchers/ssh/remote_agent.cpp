#include "launchers/ssh/remote_agent.hpp"

#include <rlrun/errors.hpp>

#include <fmt/format.h>
#include <unistd.h>

#include "base/text.hpp"
#include "launchers/common/worker_node.hpp"
#include "launchers/ssh/bootstrap.hpp"
#include "launchers/ssh/remote_node_spec.hpp"
#include "runtime/link/hosts.hpp"

namespace rlrun::ssh {
namespace {

void say(std::string_view word) {
  write_all(STDOUT_FILENO, fmt::format("\n{}{}\n", kMark, word), "cannot answer the launcher");
}

/// The connection to the launcher, which sends the node spec and then heartbeats on standard input.
class Tether {
 public:
  RemoteNodeSpec read_spec() {
    std::optional<std::string> line;
    while (!(line = take_line(input_))) hear();
    RemoteNodeSpec spec = parse_spec(*line);
    patience_ = spec.patience();
    return spec;
  }

  /// Reads pending heartbeats. Throws if the launcher has ended, or has been silent for too long.
  void check() {
    if (wait_readable(STDIN_FILENO, Duration::zero())) hear();
    input_.clear();
    if (steady_now() > later(heard_, patience_)) throw Error("the launcher has fallen silent");
  }

 private:
  void hear() {
    if (!read_more(STDIN_FILENO, input_)) throw Error("the launcher has ended");
    heard_ = steady_now();
  }

  std::string input_;
  TimePoint heard_ = steady_now();
  Duration patience_ = forever;
};

}  // namespace

int run_remote_agent() {
  // Ignore SIGPIPE: the ssh connection may close while the daemon is still shutting down, and that
  // must not cut the shutdown short.
  std::signal(SIGPIPE, SIG_IGN);
  say(kStarted);
  Tether tether;
  const RemoteNodeSpec spec = tether.read_spec();

  // Wait for any earlier rlrun agent process on this host to exit. It may not have noticed yet that
  // its ssh connection broke, and may still hold this host's GPUs.
  std::optional<Fd> turn;
  while (!(turn = link::take_name("rlrun-agent-" + spec.identity))) {
    wait_readable(STDIN_FILENO, std::chrono::milliseconds(200));
    tether.check();
  }

  launchers::Subreaper parent;
  const auto find_head = [&]() -> discovery::Contact {
    tether.check();
    const auto [host, port] = link::parse_host_and_port(spec.launch.address);
    return {{.host = host, .port = port},
            link::Credentials::from_token(spec.token),
            "the head at " + spec.launch.address};
  };
  launchers::WorkerNode worker_node(parent, spec.launch, find_head, spec.own_address);
  say(kRunning);
  for (;;) {
    if (const auto status = worker_node.tend()) return *status;
    const auto signal = parent.wait(kBeatInterval, {STDIN_FILENO});
    if (signal && launchers::asks_to_end(signal->number))
      throw launchers::Interrupted(signal->number);
    tether.check();
  }
}

}  // namespace rlrun::ssh
