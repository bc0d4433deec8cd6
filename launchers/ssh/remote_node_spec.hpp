// The settings that the launcher sends to a remote agent. They go over standard input, which other
// users cannot read (guarantee A1).
#pragma once

#include "launchers/common/launch.hpp"

namespace rlrun::ssh {

struct RemoteNodeSpec {
  /// The launcher's settings. Only the node settings and the head's address are sent to the remote
  /// host.
  launchers::Launch launch;
  std::string token;
  /// An id that is unique to one host in one cluster, and stays the same when the launcher
  /// reconnects to that host.
  std::string identity;
  std::string own_address{};

  /// Returns how long the launcher and the remote host each wait for a message from their peer
  /// before they treat the connection as lost.
  [[nodiscard]] Duration patience() const;
};

inline constexpr std::chrono::seconds kBeatInterval{5};

/// Serializes `spec` as one line. Both ends are the same build, so the format has no version.
std::string line_of(const RemoteNodeSpec& spec);
RemoteNodeSpec parse_spec(const std::string& line);

}  // namespace rlrun::ssh
