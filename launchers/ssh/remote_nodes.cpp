#include "launchers/ssh/remote_nodes.hpp"

#include <fmt/format.h>
#include <sys/prctl.h>

#include <algorithm>

#include "base/hash.hpp"
#include "base/os/files.hpp"
#include "runtime/discovery/home.hpp"

namespace rlrun::ssh {
namespace {

using namespace std::chrono_literals;

/// The maximum number of ssh sessions to start in one burst. A jump host refuses connections when
/// too many clients are logging in at once.
constexpr std::size_t kStartsInABurst = 32;
constexpr Duration kBurstInterval = 300ms;

}  // namespace

RemoteNodeSpec RemoteNodes::spec_for(const std::string& key, launchers::Launch launch) const {
  launch.address = fleet_.head.head.host_and_port();
  const std::string identity = fmt::format("{} {}", raw(fleet_.head.credentials.cluster), key);
  return {std::move(launch), discovery::user_token(), hex_sha256(identity)};
}

void RemoteNodes::remove(const std::string& key) {
  const auto entry = members_.extract(key);
  if (entry && entry.mapped().process != nullptr) fleet_.parent.forget(*entry.mapped().process);
}

void RemoteNodes::start(Member& member) {
  member.cause = make_memory_file("cause");
  const pid_t launcher = getpid();
  member.process = &fleet_.parent.fork("rlrun-session", {member.cause.get()}, [&] {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    // Exit if the parent died before the `prctl` call, since no death signal will then be sent.
    if (getppid() != launcher) return 1;
    const SessionResult session_result = run_session(member.session, payload_);
    write_all(member.cause.get(), session_result.cause, "cannot give the cause");
    return static_cast<int>(session_result.session_exit);
  });
}

std::vector<RemoteNodes::SessionFailure> RemoteNodes::tend() {
  if (steady_now() >= next_burst_) {
    recent_starts_ = 0;
    next_burst_ = deadline_after(kBurstInterval);
  }
  std::vector<SessionFailure> failures;
  for (auto& [key, member] : members_) {
    if (member.process == nullptr) {
      if (member.due <= steady_now() && recent_starts_++ < kStartsInABurst) start(member);
      continue;
    }
    if (!launchers::has_ended(*member.process)) continue;
    const ExitStatus status = member.process->wait();
    fleet_.parent.forget(*std::exchange(member.process, nullptr));
    const SessionResult session_result =
        status.signal != 0
            ? SessionResult{SessionExit::lost, "its ssh session " + status.describe()}
            : SessionResult{static_cast<SessionExit>(status.code), read_file(member.cause.path())};
    member.ever_ran |= session_result.session_exit == SessionExit::lost;
    member.in_a_row = session_result.session_exit == SessionExit::lost ? 1 : member.in_a_row + 1;
    member.due = deadline_after(std::min<Duration>(member.in_a_row * 500ms, 10s));
    if (session_result.session_exit == SessionExit::orderly) {
      member.due = kNever;
    } else {
      failures.push_back({key, session_result, member.in_a_row, member.ever_ran});
    }
  }
  return failures;
}

Duration RemoteNodes::pause() const {
  TimePoint next = kNever;
  for (const auto& [key, member] : members_) {
    if (member.process == nullptr) next = std::min(next, std::max(member.due, next_burst_));
  }
  return next == kNever ? forever : next - steady_now();
}

void RemoteNodes::see_off() {
  const TimePoint deadline = deadline_after(3s);
  while (!members_.empty()) {
    const auto& [key, member] = *members_.begin();
    if (member.process != nullptr)
      member.process->wait_for(std::max(deadline - steady_now(), Duration::zero()));
    remove(std::string(key));
  }
}

}  // namespace rlrun::ssh
