// The hosts that are to be nodes. Each has a process that opens one ssh session after another.
#pragma once

#include "launchers/common/provisioner_process.hpp"
#include "launchers/ssh/ssh_session.hpp"

namespace rlrun::ssh {

class RemoteNodes {
 public:
  struct SessionFailure {
    std::string key;
    SessionResult session_result;
    int in_a_row = 1;  ///< Since its node last ran.
    bool ever_ran = false;
  };

  explicit RemoteNodes(const launchers::Fleet& fleet) : fleet_(fleet) {}

  /// With all but the host's own particulars.
  [[nodiscard]] RemoteNodeSpec spec_for(const std::string& key, launchers::Launch launch) const;

  void add(const std::string& key, SshSession session) {
    members_.emplace(key, Member{std::move(session)});
  }
  [[nodiscard]] bool has(const std::string& key) const { return members_.contains(key); }
  /// Breaks the connection, which ends the node.
  void remove(const std::string& key);

  /// Starts the sessions that are due, and returns those that have ended badly.
  std::vector<SessionFailure> tend();
  /// How long `tend` can wait, unless a child ends.
  [[nodiscard]] Duration pause() const;

  /// Once the head has told the nodes to end: waits a little until they have.
  void see_off();

 private:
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
