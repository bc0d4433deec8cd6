// The launcher's main loop on the head node, which waits for the other nodes and then runs the
// user's program.
#pragma once

#include "launchers/common/head_node.hpp"

namespace rlrun::launchers {

/// How many nodes must join before the program starts, and how long to wait for them.
struct Quorum {
  std::size_t needed = 1;
  /// The expected nodes, each by hostname, address or pool. Empty if they are not known in advance.
  std::vector<std::string> expected{};
  Duration limit{};
  /// The name of the option that sets the join timeout, for use in error messages.
  const char* limits_name = "--join-timeout";
};

/// Callbacks through which a launcher can stop the user's program early, for example at Slurm's
/// time limit. They must outlive the `Subreaper` that starts and reaps the program.
class ProgramHooks {
 public:
  virtual ~ProgramHooks() = default;
  /// Adds variables to the environment of the user's program before it starts.
  virtual void prepare(Environment& programs) = 0;
  /// Handles each signal that the launcher receives once the program has started, including signals
  /// that arrive after the program has ended.
  virtual void on_signal(int number) = 0;
  /// Does periodic work. Returns the longest time that may pass before the next call.
  virtual Duration tend() = 0;
  /// Returns whether the job's time limit is so near that drivers should stop.
  [[nodiscard]] virtual bool is_late() const = 0;
};

/// Waits for the quorum, runs the program and forwards signals to it. Returns its exit status as a
/// shell would. Without a program, keeps the cluster up until a signal ends it.
int run_program(Subreaper& parent, HeadNode& node, const Launch& launch, const Quorum& quorum,
                ProgramHooks* hooks = nullptr);

/// The following helpers run the user's program, both for the launcher and for `rlrun attach`. If
/// the program cannot be started, `start_program` reports the error and returns null.
Command command_for(const Launch& launch, const std::string& cluster);
Child* start_program(Subreaper& parent, const Command& command);
void report_death(const Launch& launch, const ExitStatus& status);
inline constexpr int kCannotRun = 127;

/// Returns the "cluster NAME is up" message. The launcher prints it once the nodes have joined, if
/// the user gave no program to run.
std::string readiness_of(const std::string& cluster);

}  // namespace rlrun::launchers
