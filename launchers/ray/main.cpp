// rlrun-ray PROGRAM ARGS...: the driver behind --with-ray. It starts Ray, runs the program, and
// exits with its status.
#include <poll.h>
#include <unistd.h>

#include "base/log.hpp"
#include "base/process/child.hpp"
#include "base/process/signals.hpp"
#include "launchers/ray/ray_cluster.hpp"

namespace {

using namespace rlrun;

/// Returns the `ray` beside the program, as in a virtual environment, or else the one on PATH.
std::string ray_beside(const std::filesystem::path& program) {
  const std::filesystem::path sibling = std::filesystem::absolute(program).parent_path() / "ray";
  return program.has_parent_path() && access(sibling.c_str(), X_OK) == 0 ? sibling.string() : "ray";
}

/// Waits for the program, and forwards signals to it.
ExitStatus attend(Child& program, SignalQueue& signals) {
  for (;;) {
    std::array<pollfd, 2> watched{{{program.pidfd(), POLLIN, 0}, {signals.fd(), POLLIN, 0}}};
    poll(watched.data(), watched.size(), -1);
    if (const auto status = program.wait_for({})) return *status;
    const auto signal = signals.take();
    if (signal && !signal->from_terminal) program.signal(signal->number);
  }
}

}  // namespace

int main(int argc, char** argv) {
  int status = 0;
  const int own_status = run_main(argc, argv, [&](const Session& session) {
    if (argc < 2) throw Error("write `rlrun --with-ray -- PROGRAM ARGS...`");
    const ray::RayCluster cluster(ray_beside(argv[1]));
    SignalQueue signals{SIGINT, SIGTERM, SIGHUP, SIGUSR1};
    // This has the job requeued at its time limit. The program runs until then.
    std::ignore = session.stopping();
    Command command{{argv + 1, argv + argc}};
    for (const auto& [name, value] : cluster.variables()) command.environment[name] = value;
    Child program = Child::spawn(command);
    const ExitStatus ended = attend(program, signals);
    status = ended.as_code();
    if (status != 0) get(wait(std::vector{cluster.head_ended()}, 1, Duration::zero()).ready);
  });
  return status != 0 ? status : own_status;
}
