// A cluster's life on the head's node: the wait for the other nodes, and then the program.
#pragma once

#include "launchers/common/head_node.hpp"

namespace rlrun::launchers {

struct Quorum {
  std::size_t needed = 1;
  /// Each by its hostname, address or pool. Empty if they are not known beforehand.
  std::vector<std::string> expected{};
  Duration limit{};
  const char* limits_name = "--join-timeout";
};

/// Has a say in how long the program runs. It must outlive the parent.
class ProgramHooks {
 public:
  virtual ~ProgramHooks() = default;
  virtual void prepare(Environment& programs) = 0;
  /// From the program's start on, and also after its end.
  virtual void on_signal(int number) = 0;
  /// Returns how long it can do without another call.
  virtual Duration tend() = 0;
};

/// Passes signals on to the program, and returns its status as a shell would.
int run_program(Subreaper& parent, HeadNode& node, const Launch& launch, const Quorum& quorum,
                ProgramHooks* hooks = nullptr);

/// The steps of that, which `rlrun attach` shares. A program that cannot be started is reported,
/// and is null.
Command command_for(const Launch& launch, const std::string& cluster);
Child* start_program(Subreaper& parent, const Command& command);
void report_death(const Launch& launch, const ExitStatus& status);
inline constexpr int kCannotRun = 127;

/// What a cluster without a program reports, once it has its nodes.
std::string readiness_of(const std::string& cluster);

}  // namespace rlrun::launchers
