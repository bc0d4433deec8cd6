#include "rl/progress.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cstdio>

#include "base/text.hpp"

namespace rlrun::rl {
namespace {

constexpr long kBarWidth = 24;

void print(const std::string& text) {
  std::fputs(text.c_str(), stdout);
  std::fflush(stdout);
}

}  // namespace

void Progress::show(long step, const Metrics& metrics) {
  const bool evaluated = metrics.contains("eval_accuracy");
  if (evaluated) accuracy_ = metrics.at("eval_accuracy");
  const bool terminal = isatty(STDOUT_FILENO) == 1;
  if (!terminal && !evaluated) return;
  const std::string reward =
      metrics.contains("reward_mean") ? fmt::format("{:.2f}", metrics.at("reward_mean")) : "   -";
  // The cursor goes back to the line's start, so that other output overwrites the bar.
  print(fmt::format("[{:<{}}] step {:>{}}/{}  reward {}  accuracy {:.3f}{}",
                    std::string(step * kBarWidth / steps_, '#'), kBarWidth, step,
                    std::to_string(steps_).size(), steps_, reward, accuracy_,
                    terminal && step > 0 && step < steps_ ? "\r" : "\n"));
}

void Progress::say(const std::string& text) { print(printable(text) + "\n"); }

}  // namespace rlrun::rl
