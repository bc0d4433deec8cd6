#include "rl/common/progress.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <array>
#include <cmath>
#include <cstdio>

#include "base/log.hpp"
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

std::string Progress::large_shares(long step, const Metrics& metrics) {
  constexpr double kLarge = 0.1;
  const char* cut = is_supervised_ ? "rows are truncated at seq_len"
                                   : "episodes are truncated at max_tokens or seq_len";
  const std::array<std::array<std::string, 3>, 3> shares{
      {{"truncated_share", "truncated", cut},
       {"eval_truncated_share", "", fmt::format("held-out {}", cut)},
       {"dropped_share", "dropped", "prompts are dropped"}}};
  std::string text;
  for (const auto& [name, label, meaning] : shares) {
    const double percent = metrics.contains(name) ? 100 * metrics.at(name) : 0;
    if (!std::isfinite(percent) || percent < 100 * kLarge) continue;
    if (!label.empty()) text += fmt::format("  {} {:.0f}%", label, percent);
    if (!explained_.insert(name).second) continue;
    report(fmt::format("in step {}, {:.0f}% of the {}; see {} in metrics.jsonl", step, percent,
                       meaning, name));
  }
  return text;
}

void Progress::show(long step, const Metrics& metrics) {
  const std::string shares = large_shares(step, metrics);
  const char* score = metrics.contains("eval_loss") ? "eval_loss" : "eval_accuracy";
  const bool evaluated = metrics.contains(score);
  std::string held_out = held_out_;
  if (evaluated) {
    held_out =
        fmt::format("  {} {:.3f}", metrics.contains("eval_loss") ? "held-out loss" : "accuracy",
                    metrics.at(score));
    held_out_ = fmt::format("{} at step {}", held_out, step);
  }
  const bool terminal = isatty(STDOUT_FILENO) == 1;
  if (!terminal && !evaluated && steady_now() < last_shown_ + kLogInterval) return;
  last_shown_ = steady_now();
  const char* gain = is_supervised_ ? "loss" : "reward_mean";
  const std::string latest =
      metrics.contains(gain) ? fmt::format("{:.2f}", metrics.at(gain)) : "   -";
  // On a terminal, end with a carriage return, so that later output overwrites the progress bar.
  print(fmt::format("[{:<{}}] step {:>{}}/{}  {} {}{}{}{}{}",
                    std::string(step * kBarWidth / steps_, '#'), kBarWidth, step,
                    std::to_string(steps_).size(), steps_, is_supervised_ ? "loss" : "reward",
                    latest, held_out, shares, terminal ? "\x1b[K" : "",
                    terminal && step > 0 && step < steps_ ? "\r" : "\n"));
}

std::string Progress::line_for(long step, const Metrics& metrics) {
  std::string line = fmt::format("step {}", step);
  for (const char* name : {"reward_mean", "loss", "kl", "eval_accuracy", "eval_loss"}) {
    if (metrics.contains(name)) line += fmt::format("  {} {:.4g}", name, metrics.at(name));
  }
  return line;
}

void Progress::say(const std::string& text) { print(printable(text) + "\n"); }

}  // namespace rlrun::rl
