// The settings that the launcher sends to a remote agent. They go over standard input, which other
// users cannot read (guarantee A1).
#pragma once

#include "launchers/common/launch.hpp"

namespace rlrun::ssh {

struct RemoteNodeSpec {
  /// The launch settings. Only those that configure a node, and the head's `address`, are sent.
  launchers::Launch launch;
  std::string token;
  /// An id that is unique to one host in one cluster, and stays the same when the launcher
  /// reconnects to that host.
  std::string identity;
  std::string own_address{};

  /// Returns how long either end tolerates silence from the other.
  [[nodiscard]] Duration patience() const;
};

inline constexpr std::chrono::seconds kBeatInterval{5};

/// Serializes `spec` as one line. Both ends are the same build, so the format has no version.
std::string line_of(const RemoteNodeSpec& spec);
RemoteNodeSpec parse_spec(const std::string& line);

}  // namespace rlrun::ssh
