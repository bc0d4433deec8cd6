#include "cli/commands/tmux.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "base/ids.hpp"
#include "base/log.hpp"
#include "base/os/environment.hpp"
#include "base/process/captured.hpp"
#include "runtime/wire/convert.hpp"

namespace rlrun::cli {
namespace {

constexpr std::size_t kMaxPanes = 6;

std::vector<std::string> roles_in(Cluster& cluster) {
  std::vector<std::string> roles{"driver"};
  const auto status = cluster.status();
  for (const auto actor : status->getActors()) {
    const std::string name = wire::read(actor.getName());
    const std::string role = name.substr(0, name.rfind('/'));
    if (roles.size() < kMaxPanes && std::ranges::count(roles, role) == 0) roles.push_back(role);
  }
  return roles;
}

void tell_tmux(std::vector<std::string> words) {
  // Escape a trailing semicolon, which tmux takes for the end of a command.
  for (std::string& word : words) {
    if (word.ends_with(';')) word.insert(word.size() - 1, "\\");
  }
  words.insert(words.begin(), "tmux");
  output_of(words);
}

}  // namespace

void open_log_panes(const Wanted& wanted, std::vector<std::string> patterns) {
  Cluster cluster(wanted);
  if (patterns.empty()) patterns = roles_in(cluster);
  const std::string session = fmt::format("rlrun-{:04x}", random_number() & 0xFFFFU);
  const std::string window = session + ":";
  for (const std::string& pattern : patterns) {
    std::vector<std::string> words{"split-window", "-t", window};
    const bool is_first = &pattern == &patterns.front();
    if (is_first) words = {"new-session", "-d", "-s", session, "-x", "200", "-y", "50"};
    // Pass RLRUN_HOME through `env`, since a tmux server that already runs has its own environment.
    // tmux runs a command of several words without a shell.
    words.insert(words.end(),
                 {"env", "RLRUN_HOME=" + home_folder().string(), own_executable(), "logs",
                  "--follow", "--lines=1000", "--cluster=" + cluster.spelling(), pattern});
    tell_tmux(words);
    if (is_first) tell_tmux({"set-option", "-w", "-t", window, "remain-on-exit", "on"});
    tell_tmux({"select-layout", "-t", window, patterns.size() > 3 ? "tiled" : "even-horizontal"});
  }
  if (isatty(STDIN_FILENO) == 0) return report("to see the logs: tmux attach -t " + session);
  Child::spawn({{"tmux", variable("TMUX") ? "switch-client" : "attach-session", "-t", session}})
      .wait();
}

}  // namespace rlrun::cli
