#include "rl/main/interrupt.hpp"

#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdio>
#include <string_view>
#include <tuple>

namespace rlrun::rl {
namespace {

std::atomic<bool> was_interrupted = false;

bool has_default_action(int signal) {
  struct sigaction action{};
  sigaction(signal, nullptr, &action);
  return action.sa_handler == SIG_DFL;
}

void on_interrupt(int /*signal*/) {
  // The first check for a stop request installs a handler for SIGTERM.
  if (has_default_action(SIGTERM)) return static_cast<void>(raise(SIGINT));
  was_interrupted = true;
  constexpr std::string_view kText =
      "\nrlrun: stopping, and saving what is done; a second Ctrl-C ends it at once\n";
  std::ignore = write(STDERR_FILENO, kText.data(), kText.size());
  raise(SIGTERM);
}

}  // namespace

void stop_on_interrupt() {
  if (!has_default_action(SIGINT)) return;
  struct sigaction action{};
  action.sa_handler = on_interrupt;
  action.sa_flags = static_cast<int>(SA_RESTART | SA_RESETHAND);
  sigaction(SIGINT, &action, nullptr);
}

void end_if_interrupted() {
  if (!was_interrupted) return;
  std::fflush(nullptr);
  raise(SIGINT);
}

}  // namespace rlrun::rl
