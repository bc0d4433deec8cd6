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

std::vector<std::string> ssh_command(const Visit& visit) {
  // Many hosts at once cannot ask for passwords. The rest keeps a config that was written for a
  // person's sessions from running something else, or from making us the master of theirs.
  std::vector<std::string> words{"ssh",
                                 "-T",
                                 "-x",
                                 "-oBatchMode=yes",
                                 "-oRemoteCommand=none",
                                 "-oClearAllForwardings=yes",
                                 "-oControlMaster=no",
                                 "-oConnectTimeout=10"};
  if (const Duration patience = visit.brief.patience(); patience != forever) {
    words.push_back(fmt::format("-oServerAliveInterval={}", kBeatInterval.count()));
    words.push_back(fmt::format("-oServerAliveCountMax={}", patience / kBeatInterval));
  }
  words.insert(words.end(), visit.ssh_options.begin(), visit.ssh_options.end());
  if (!visit.host.user.empty()) words.insert(words.end(), {"-l", visit.host.user});
  if (visit.host.port != 0) words.insert(words.end(), {"-p", std::to_string(visit.host.port)});
  // Any login shell understands that much.
  words.insert(words.end(), {"--", visit.host.name, "exec sh"});
  return words;
}

class Conversation {
 public:
  Conversation(const Visit& visit, const Luggage& luggage)
      : visit_(visit),
        luggage_(luggage),
        ssh_(Child::spawn({.arguments = ssh_command(visit),
                           .descriptors = {{STDIN_FILENO, input_.read.get()},
                                           {STDOUT_FILENO, output_.write.get()},
                                           {STDERR_FILENO, errors_.write.get()}}})),
        unsent_(bootstrap_script(luggage, visit.set_up, visit.brief.identity)) {
    input_.read.reset();
    output_.write.reset();
    errors_.write.reset();
    fcntl(input_.write.get(), F_SETFL, O_NONBLOCK);
  }

  Farewell run() {
    while (exchange()) continue;
    const ExitStatus status = ssh_.wait();
    if (parting_ == Parting::lost && status.as_code() == 0) return {Parting::orderly};
    if (!unread_errors_.empty()) on_error_line(unread_errors_);
    const char* what = parting_ == Parting::set_up_failed ? "its set-up"
                       : status.code == kSshsOwnFailure   ? "ssh"
                                                          : "rlrun there";
    return {parting_,
            fmt::format("{} {}{}", what, status.describe(), quote_last_lines(last_lines_))};
  }

 private:
  static constexpr int kSshsOwnFailure = 255;

  /// False once ssh has ended, and all that it wrote has been read.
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

  /// Others come from the user's start-up files.
  void on_line(const std::string& line) {
    if (!line.starts_with(kMark)) return;
    const std::string word = line.substr(kMark.size());
    if (word.starts_with(kWants)) {
      const std::size_t index = std::stoul(word.substr(kWants.size()));
      const std::size_t bytes = luggage_.at(index).bytes;
      // If it has changed, the host must still get as many bytes as it waits for.
      unsent_ = read_file(source_of(luggage_, index), bytes);
      unsent_.resize(bytes);
    } else if (word == kStarted) {
      unsent_ = line_of(visit_.brief);
      is_briefed_ = true;
    } else {
      parting_ = word == kRunning ? Parting::lost : Parting::set_up_failed;
      if (word == kRunning) last_lines_.clear();
    }
  }

  void on_error_line(const std::string& line) {
    add_to_last_lines(last_lines_, line.substr(0, line.find('\r')) + "\n");
  }

  const Visit& visit_;
  const Luggage& luggage_;
  Pipe input_ = make_pipe(), output_ = make_pipe(), errors_ = make_pipe();
  Child ssh_;
  std::string unsent_, unread_output_, unread_errors_, last_lines_;
  std::size_t sent_ = 0;
  bool is_briefed_ = false;
  TimePoint next_beat_{};
  Parting parting_ = Parting::never_ran;  ///< If it were to end now, and badly.
};

}  // namespace

Farewell pay_visit(const Visit& visit, const Luggage& luggage) {
  try {
    return Conversation(visit, luggage).run();
  } catch (const std::exception& error) {
    return {Parting::never_ran, error.what()};
  }
}

}  // namespace rlrun::ssh
