// What the rlrun on another host is told. It goes by standard input, which others cannot read (A1).
#pragma once

#include "launchers/common/launch.hpp"

namespace rlrun::ssh {

struct RemoteNodeSpec {
  launchers::Launch launch;  ///< Only its node flags travel. Its `address` is the head's.
  std::string token;
  std::string identity;  ///< The same for each try at one host, and for no other host or cluster.
  std::string own_address{};

  /// For how long either end puts up with silence from the other.
  [[nodiscard]] Duration patience() const;
};

inline constexpr std::chrono::seconds kBeatInterval{5};

/// One line. Both ends are the same build, so it has no version.
std::string line_of(const RemoteNodeSpec& spec);
RemoteNodeSpec parse_spec(const std::string& line);

}  // namespace rlrun::ssh
