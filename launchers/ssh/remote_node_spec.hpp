// The settings that the launcher sends to a remote agent. They go over standard input, which other
// users cannot read (guarantee A1).
#pragma once

#include "launchers/common/launch.hpp"

namespace rlrun::ssh {

struct RemoteNodeSpec {
  launchers::Launch launch;  ///< Only the node flags and `address`, the head's, are sent.
  std::string token;
  /// An id that is the same for every attempt at one host, and unique to that host and cluster.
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
