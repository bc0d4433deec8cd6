// The SkyPilot task that this process runs in, as SkyPilot's environment variables describe it.
#pragma once

#include "base/os/environment.hpp"
#include "runtime/discovery/head_client.hpp"

namespace rlrun::launchers {

struct SkyPilotTask {
  std::string id;
  std::vector<std::string> addresses;  ///< The nodes' addresses, by rank.
  std::size_t rank = 0;
  std::optional<std::size_t> gpus{};

  [[nodiscard]] std::string cluster_name() const;

  /// Returns the ports on which the head may listen; the head uses the first free one. Each node
  /// derives them from the SkyPilot task id, since the nodes share no file system.
  [[nodiscard]] std::vector<std::uint16_t> ports() const;

  /// Returns the head's address and credentials. Throws `Unreachable` if no candidate port serves a
  /// cluster named `cluster`. If a head rejects this node (for a wrong token, say), the error is
  /// saved in `refusal`, and later calls that fail report it. This keeps the real cause visible
  /// even if the head has timed out and exited by the last retry.
  [[nodiscard]] discovery::Contact find_head(const std::string& cluster,
                                             std::string& refusal) const;
};

/// Returns the SkyPilot task that this process runs in, or nothing if there is none.
std::optional<SkyPilotTask> read_skypilot_task(const Environment& environment);

}  // namespace rlrun::launchers
