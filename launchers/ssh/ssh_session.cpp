#include "launchers/ssh/ssh_session.hpp"

#include <rlrun/errors.hpp>

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>

#include "base/clock.hpp"
#include "base/os/files.hpp"
#include "base/process/child.hpp"
#include "base/text.hpp"

namespace rlrun::ssh {
namespace {

std::vector<std::string> ssh_command(const SshSession& session) {
  std::vector<std::string> words =
      ssh_words(session.host, session.ssh_options, session.spec.patience());
  // Run the script in `sh`, since the user's login shell may not be a POSIX shell. Every shell
  // understands `exec sh`.
  words.insert(words.end(), {"--", session.host.name, "exec sh"});
  return words;
}

/// Manages the ssh session to one host. It sends the bootstrap script, the files that the script
/// asks for and the node's configuration, and then sends heartbeats.
class Conversation {
 public:
  Conversation(const SshSession& session, const Payload& payload)
      : session_(session),
        payload_(payload),
        ssh_(Child::spawn({.arguments = ssh_command(session),
                           .descriptors = {{STDIN_FILENO, input_.read.get()},
                                           {STDOUT_FILENO, output_.write.get()},
                                           {STDERR_FILENO, errors_.write.get()}}})),
        unsent_(bootstrap_script(payload, session.set_up, session.spec.identity)) {
    input_.read.reset();
    output_.write.reset();
    errors_.write.reset();
    fcntl(input_.write.get(), F_SETFL, O_NONBLOCK);
  }

  SessionResult run() {
    while (exchange()) continue;
    const ExitStatus status = ssh_.wait();
    if (session_exit_ == SessionExit::lost && status.as_code() == 0) return {SessionExit::orderly};
    if (!unread_errors_.empty()) on_error_line(unread_errors_);
    const char* what = session_exit_ == SessionExit::set_up_failed ? "its set-up"
                       : status.code == kSshsOwnFailure            ? "ssh"
                                                                   : "rlrun there";
    return {session_exit_,
            fmt::format("{} {}{}", what, status.describe(), quote_last_lines(last_lines_))};
  }

 private:
  static constexpr int kSshsOwnFailure = 255;

  /// Polls ssh's pipes once, and reads and writes what it can. Returns false once ssh has ended and
  /// all its output has been read.
  bool exchange() {
    if (is_briefed_ && unsent_.empty() && steady_now() >= next_beat_) {
      unsent_.push_back('\n');
      next_beat_ = deadline_after(kBeatInterval / 2);
    }
    std::array<pollfd, 4> watched{{{output_.read.get(), POLLIN, 0},
                                   {errors_.read.get(), POLLIN, 0},
                                   {unsent_.empty() ? -1 : input_.write.get(), POLLOUT, 0},
                                   {ssh_.pidfd(), POLLIN, 0}}};
    poll(watched.data(), watched.size(), 1000 * kBeatInterval.count() / 2);
    if (watched[0].revents != 0) read_lines(output_.read, unread_output_, &Conversation::on_line);
    if (watched[1].revents != 0)
      read_lines(errors_.read, unread_errors_, &Conversation::on_error_line);
    if (watched[2].revents != 0) send_some();
    return watched[3].revents == 0 || watched[0].revents != 0 || watched[1].revents != 0;
  }

  void read_lines(Fd& pipe, std::string& unread, void (Conversation::*take)(const std::string&)) {
    if (!read_more(pipe.get(), unread)) pipe.reset();
    while (const auto line = take_line(unread)) (this->*take)(*line);
  }

  void send_some() {
    const ssize_t count = write(input_.write.get(), unsent_.data() + sent_, unsent_.size() - sent_);
    if (count < 0 && errno == EPIPE) input_.write.reset();
    sent_ += std::max<ssize_t>(count, 0);
    if (sent_ < unsent_.size()) return;
    unsent_ = std::string();
    sent_ = 0;
  }

  /// Handles a line of the remote host's output. Lines that lack the bootstrap script's prefix come
  /// from shell startup files, and are ignored.
  void on_line(const std::string& line) {
    if (!line.starts_with(kMark)) return;
    const std::string word = line.substr(kMark.size());
    if (word.starts_with(kWants)) {
      const std::size_t index = std::stoul(word.substr(kWants.size()));
      const std::size_t bytes = payload_.at(index).bytes;
      // Send exactly as many bytes as the bootstrap script expects for this file, even if the
      // file's size has changed since the script was generated.
      unsent_ = read_file(source_of(payload_, index), bytes);
      unsent_.resize(bytes);
    } else if (word == kStarted) {
      unsent_ = line_of(session_.spec);
      is_briefed_ = true;
    } else {
      session_exit_ = word == kRunning ? SessionExit::lost : SessionExit::set_up_failed;
      if (word == kRunning) last_lines_.clear();
    }
  }

  void on_error_line(const std::string& line) {
    add_to_last_lines(last_lines_, line.substr(0, line.find('\r')) + "\n");
  }

  const SshSession& session_;
  const Payload& payload_;
  Pipe input_ = make_pipe(), output_ = make_pipe(), errors_ = make_pipe();
  Child ssh_;
  std::string unsent_, unread_output_, unread_errors_, last_lines_;
  std::size_t sent_ = 0;
  bool is_briefed_ = false;
  TimePoint next_beat_{};
  /// The outcome to report if ssh fails, which depends on how far the session has got.
  SessionExit session_exit_ = SessionExit::never_ran;
};

}  // namespace

std::vector<std::string> ssh_words(const Host& host, const std::vector<std::string>& options,
                                   Duration patience) {
  // Use BatchMode, because many hosts cannot prompt for passwords at once. The other options
  // override an ssh config written for interactive use. Such a config could run another command, or
  // make this connection the ControlMaster for the user's own ssh sessions.
  std::vector<std::string> words{"ssh",
                                 "-T",
                                 "-x",
                                 "-oBatchMode=yes",
                                 "-oRemoteCommand=none",
                                 "-oClearAllForwardings=yes",
                                 "-oControlMaster=no",
                                 "-oConnectTimeout=10"};
  if (patience != forever) {
    words.push_back(fmt::format("-oServerAliveInterval={}", kBeatInterval.count()));
    words.push_back(fmt::format("-oServerAliveCountMax={}", patience / kBeatInterval));
  }
  words.insert(words.end(), options.begin(), options.end());
  if (!host.user.empty()) words.insert(words.end(), {"-l", host.user});
  if (host.port != 0) words.insert(words.end(), {"-p", std::to_string(host.port)});
  return words;
}

SessionResult run_session(const SshSession& session, const Payload& payload) {
  try {
    return Conversation(session, payload).run();
  } catch (const std::exception& error) {
    return {SessionExit::never_ran, error.what()};
  }
}

}  // namespace rlrun::ssh
