// Keeps a node running on each remote host, with one ssh session per host. Each session runs in a
// child process, and is retried with backoff if it fails.
#pragma once

#include "launchers/common/provisioner_process.hpp"
#include "launchers/ssh/ssh_session.hpp"

namespace rlrun::ssh {

class RemoteNodes {
 public:
  struct SessionFailure {
    std::string key;
    SessionResult session_result;
    /// The number of consecutive failed ssh sessions to this host, including this one. The count
    /// starts again at 1 when the failed session had successfully started the host's node.
    int in_a_row = 1;
    bool ever_ran = false;
  };

  explicit RemoteNodes(const launchers::Fleet& fleet) : fleet_(fleet) {}

  /// Returns the settings to send to the rlrun process that ssh starts on the host that `key`
  /// identifies. The caller adds the host-specific settings, such as the node pool.
  [[nodiscard]] RemoteNodeSpec spec_for(const std::string& key, launchers::Launch launch) const;

  void add(const std::string& key, SshSession session) {
    members_.emplace(key, Member{std::move(session)});
  }
  [[nodiscard]] bool has(const std::string& key) const { return members_.contains(key); }
  /// Closes the ssh connection to a host, which shuts down the node on that host.
  void remove(const std::string& key);

  /// Starts an ssh session for each host that is new or whose retry delay has passed, subject to a
  /// rate limit. Returns the sessions that have failed since the last call.
  std::vector<SessionFailure> tend();
  /// Returns how long the caller may sleep before the ssh sessions next need to be checked with
  /// `tend`. The caller should wake earlier if a child process exits.
  [[nodiscard]] Duration pause() const;

  /// Waits briefly for the nodes to end, then closes all sessions. Call it after the head has told
  /// the nodes to end.
  void see_off();

 private:
  /// One host, with its current session's process and its retry state.
  struct Member {
    SshSession session;
    Child* process = nullptr;
    Fd cause{};
    TimePoint due{};
    int in_a_row = 0;
    bool ever_ran = false;
  };

  void start(Member& member);

  const launchers::Fleet& fleet_;
  Payload payload_ = pack_rlrun();
  std::map<std::string, Member> members_;
  std::size_t recent_starts_ = 0;
  TimePoint next_burst_{};
};

}  // namespace rlrun::ssh
