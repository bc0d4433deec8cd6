#include "rl/progress.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cstdio>

#include "base/text.hpp"

namespace rlrun::rl {
namespace {

constexpr long kBarWidth = 24;
constexpr std::chrono::seconds kLogInterval{30};

void print(const std::string& text) {
  std::fputs(text.c_str(), stdout);
  std::fflush(stdout);
}

}  // namespace

void Progress::show(long step, const Metrics& metrics) {
  const bool evaluated = metrics.contains("eval_accuracy");
  if (evaluated) accuracy_ = metrics.at("eval_accuracy");
  const bool terminal = isatty(STDOUT_FILENO) == 1;
  if (!terminal && !evaluated && steady_now() < last_shown_ + kLogInterval) return;
  last_shown_ = steady_now();
  const std::string reward =
      metrics.contains("reward_mean") ? fmt::format("{:.2f}", metrics.at("reward_mean")) : "   -";
  // The cursor goes back to the line's start, so that other output overwrites the bar.
  print(fmt::format("[{:<{}}] step {:>{}}/{}  reward {}{}{}",
                    std::string(step * kBarWidth / steps_, '#'), kBarWidth, step,
                    std::to_string(steps_).size(), steps_, reward,
                    accuracy_ ? fmt::format("  accuracy {:.3f}", *accuracy_) : "",
                    terminal && step > 0 && step < steps_ ? "\r" : "\n"));
}

std::string Progress::line_for(long step, const Metrics& metrics) {
  std::string line = fmt::format("step {}", step);
  for (const char* name : {"reward_mean", "loss", "kl", "eval_accuracy"}) {
    if (metrics.contains(name)) line += fmt::format("  {} {:.4g}", name, metrics.at(name));
  }
  return line;
}

void Progress::say(const std::string& text) { print(printable(text) + "\n"); }

}  // namespace rlrun::rl
