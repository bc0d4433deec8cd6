// An ssh session is one connection to a remote host. It starts a node there, and lasts until that
// node exits.
#pragma once

#include "launchers/ssh/bootstrap.hpp"
#include "launchers/ssh/hosts.hpp"
#include "launchers/ssh/remote_node_spec.hpp"

namespace rlrun::ssh {

/// The settings of one ssh session: where to connect, and what to run there.
struct SshSession {
  Host host;
  RemoteNodeSpec spec;
  std::vector<std::string> ssh_options{};
  std::vector<std::string> set_up{};
};

/// How an ssh session ended. The values are the exit statuses of the process that runs it.
enum class SessionExit {
  orderly = 0,  ///< The cluster has shut down, or has told this host's node to leave.
  never_ran = 1,
  set_up_failed = 2,
  lost = 3,
};

struct SessionResult {
  SessionExit session_exit = SessionExit::never_ran;
  std::string cause{};
};

/// Returns ssh's command line for `host`, up to but without its name. ssh gives up on a connection
/// that has been silent for `patience`.
std::vector<std::string> ssh_words(const Host& host, const std::vector<std::string>& options,
                                   Duration patience);

/// Connects, bootstraps rlrun on the host, and blocks until the session ends.
SessionResult run_session(const SshSession& session, const Payload& payload);

}  // namespace rlrun::ssh
