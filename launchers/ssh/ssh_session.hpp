// One connection to one host, from the start of ssh to the end of the node there.
#pragma once

#include "launchers/ssh/bootstrap.hpp"
#include "launchers/ssh/hosts.hpp"
#include "launchers/ssh/remote_node_spec.hpp"

namespace rlrun::ssh {

struct SshSession {
  Host host;
  RemoteNodeSpec spec;
  std::vector<std::string> ssh_options{};
  std::vector<std::string> set_up{};
};

/// These are the exit statuses of a process that runs an ssh session.
enum class SessionExit {
  orderly = 0,  ///< The cluster has ended, or has sent the node away.
  never_ran = 1,
  set_up_failed = 2,
  lost = 3,
};

struct SessionResult {
  SessionExit session_exit = SessionExit::never_ran;
  std::string cause{};
};

/// It blocks for all that time.
SessionResult run_session(const SshSession& session, const Payload& payload);

}  // namespace rlrun::ssh
