// What the launching host knows of a cluster whose head is on another host. It is kept in
// RLRUN_HOME/remotes/NAME.json, from before the head starts until its results have been fetched.
#pragma once

#include <optional>

#include "launchers/remote/connection.hpp"

namespace rlrun::remote {

struct RemoteHead {
  std::string name;
  Connection head;
  /// The cluster's folder there. It has `enter`, which runs a command with rlrun in the working
  /// folder; that folder, `work`; RLRUN_HOME, `home`; and rlrun's files.
  std::string folder{};
  std::filesystem::path local_folder{};
  /// The host that keeps a copy of the working folder, if there is a second.
  std::optional<Connection> second{};

  /// Returns the shell command that runs `words` on the head's host, in the working folder.
  [[nodiscard]] std::string command(std::vector<std::string> words) const;
};

/// Returns where the second host keeps its copy of the cluster's `folder`, relative to its home.
std::string copy_of(const std::filesystem::path& folder);

void write_remote(const RemoteHead& remote);
void remove_remote(const std::string& name);
std::optional<RemoteHead> read_remote(const std::string& name);
std::vector<std::string> remote_names();

/// Returns the remote cluster that a command means, if any: `wanted`, or else RLRUN_CLUSTER, or
/// else the user's only cluster.
std::optional<RemoteHead> find_remote(std::optional<std::string> wanted);

}  // namespace rlrun::remote
