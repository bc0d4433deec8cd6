#include "launchers/common/program.hpp"

#include <rlrun/errors.hpp>

#include <fmt/format.h>

#include <algorithm>

#include "base/log.hpp"
#include "base/os/environment.hpp"
#include "launchers/common/program_watchdog.hpp"

namespace rlrun::launchers {
namespace {

constexpr std::size_t kMaxNamesShown = 20;
/// The warning of the time limit is repeated, for drivers that attach later.
constexpr std::chrono::seconds kWarningInterval{1};

std::string describe_absence(const Quorum& quorum, const std::vector<HeadNode::Joined>& joined) {
  std::set<std::string> known;
  for (const auto& node : joined) known.insert({node.hostname, node.address, node.pool});
  std::vector<std::string> shown = quorum.expected;
  std::erase_if(shown, [&](const std::string& node) { return known.contains(node); });
  const char* which = shown.empty() ? "present" : "absent";
  if (shown.empty())
    std::ranges::transform(joined, std::back_inserter(shown), &HeadNode::Joined::hostname);
  if (shown.empty()) shown.emplace_back("none");
  if (shown.size() > kMaxNamesShown) {
    shown.resize(kMaxNamesShown);
    shown.emplace_back("and others");
  }
  return fmt::format("only {} of {} nodes joined within {:g} s ({}); {}: {}", joined.size(),
                     quorum.needed, in_seconds(quorum.limit), quorum.limits_name, which,
                     fmt::join(shown, ", "));
}

int stay(Subreaper& parent, HeadNode& node, ProgramHooks* hooks) {
  report(readiness_of(node.name()));
  for (;;) {
    if (const auto lost = node.tend()) throw Error(*lost + ", which ends the cluster");
    Duration pause = hooks != nullptr ? hooks->tend() : forever;
    if (hooks != nullptr && hooks->is_late()) {
      try {
        node.warn_of_time_limit();
      } catch (const Interrupted&) {
        return 0;
      }
      pause = kWarningInterval;
    }
    const auto signal = parent.wait(pause);
    if (signal && asks_to_end(signal->number)) return 0;
  }
}

/// Waits for the program and forwards signals to it. Returns its status, or nothing if the cluster
/// was lost first.
std::optional<ExitStatus> attend(Subreaper& parent, HeadNode& node, Child& program,
                                 ProgramHooks* hooks) {
  while (!has_ended(program)) {
    if (const auto lost = node.tend()) {
      report(*lost + ", which ends the cluster");
      if (!program.wait_for(kProgramGrace)) program.signal(SIGTERM);
      program.wait_for(kProgramGrace);
      return std::nullopt;
    }
    const auto signal = parent.wait(hooks != nullptr ? hooks->tend() : forever);
    if (!signal) continue;
    if (signal->number == kDownSignal) {
      program.signal(SIGTERM);
      if (!program.wait_for(kProgramGrace)) program.signal(SIGKILL);
      return program.wait();
    }
    if (!signal->from_terminal) program.signal(signal->number);
  }
  const ExitStatus status = program.wait();
  // The user's program may be a wrapper script that SIGTERM or SIGUSR1 killed before it could
  // forward the signal to its driver. So send the stop request to the drivers directly.
  if (status.signal == SIGTERM || status.signal == SIGUSR1) node.stop_drivers();
  return status;
}

}  // namespace

Command command_for(const Launch& launch, const std::string& cluster) {
  // Add this executable's folder to PATH, so that the program can itself be `rlrun`, as in `rlrun
  // -- rlrun train`.
  const std::string path = fmt::format("{}:{}", variable("PATH").value_or("/usr/bin:/bin"),
                                       own_executable().parent_path().string());
  setenv("PATH", path.c_str(), 1);  // NOLINT(concurrency-mt-unsafe): the launcher has one thread
  Command command{launch.program};
  command.environment["RLRUN_CLUSTER"] = cluster;
  // Pass rlrun's state folder, RLRUN_HOME, as an absolute path. The user's program may change its
  // working directory before it looks up the cluster there.
  command.environment["RLRUN_HOME"] = home_folder();
  if (!launch.log_folder.empty()) {
    command.environment["RLRUN_LOG_DIR"] = std::filesystem::absolute(launch.log_folder);
  }
  return command;
}

Child* start_program(Subreaper& parent, const Command& command) {
  try {
    return &parent.spawn(command);
  } catch (const Error& error) {
    report(error.what());
    return nullptr;
  }
}

void report_death(const Launch& launch, const ExitStatus& status) {
  if (status.signal != 0 && status.signal != SIGINT && status.signal != SIGPIPE) {
    report(fmt::format("{} {}", launch.program.front(), status.describe()));
  }
}

std::string readiness_of(const std::string& cluster) { return "cluster " + cluster + " is up"; }

int run_program(Subreaper& parent, HeadNode& node, const Launch& launch, const Quorum& quorum,
                ProgramHooks* hooks) {
  const auto joined = node.await_nodes(quorum.needed, quorum.limit);
  const bool is_short = joined.size() < quorum.needed;
  if (is_short && !launch.goes_on_short) throw Error(describe_absence(quorum, joined));
  if (launch.program.empty()) return stay(parent, node, hooks);

  Command command = command_for(launch, node.name());
  if (hooks != nullptr) {
    hooks->prepare(command.environment);
    parent.tell_of_signals([hooks](int number) { hooks->on_signal(number); });
  }
  Child* program = start_program(parent, command);
  if (program == nullptr) return kCannotRun;
  const ProgramWatchdog watchdog(parent, *program);
  const auto status = attend(parent, node, *program, hooks);
  if (!status) return 1;
  report_death(launch, *status);
  node.report_summary();
  if (is_short) throw Error(describe_absence(quorum, joined));
  return status->as_code();
}

}  // namespace rlrun::launchers
