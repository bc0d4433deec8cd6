#include "rl/orchestrator/replay.hpp"

#include <fmt/format.h>

#include "base/hash.hpp"

namespace rlrun::rl {
namespace {

bool shapes_samples(const std::string& key) {
  constexpr std::array kOthers{"output_dir", "roles",  "ckpt",       "weight_broadcast",
                               "wandb",      "mlflow", "samples_gb", "orchestrator.eval"};
  return std::ranges::none_of(kOthers, [&](const char* path) { return is_at(key, path); });
}

}  // namespace

Replay::Replay(BatchLog& log, const ResolvedConfig& settings, const Inputs& inputs) : log_(log) {
  Checksum sum;
  // A pipeline's environments and rewards are in its program.
  sum.add(sha256_of_file("/proc/self/exe"));
  for (const auto& [key, value] : settings.values) {
    if (shapes_samples(key)) sum.add(fmt::format("{}={}\n", key, value));
  }
  for (const auto& [name, checksum] : inputs) sum.add(checksum);
  recipe_ = std::move(sum).finish();
}

void Replay::rewind(long step, bool is_trusted) {
  newest_ = step;
  is_over_ = false;
  if (!is_trusted) end();
}

void Replay::end() {
  if (!std::exchange(is_over_, true)) log_.cut(std::numeric_limits<long>::max(), newest_);
}

std::optional<LoggedBatch> Replay::take(long step, const PromptLoader& loader) {
  std::optional<LoggedBatch> batch;
  if (!is_over_ && step == newest_ + 1) batch = log_.read(step);
  const auto is_waiting = [&](long index) { return loader.is_waiting(index); };
  if (!batch || batch->recipe != recipe_ || !std::ranges::all_of(batch->prompts, is_waiting)) {
    end();
    return std::nullopt;
  }
  newest_ = step;
  return batch;
}

std::string Replay::recipe_for(long step) {
  return std::exchange(newest_, std::max(newest_, step)) < step ? recipe_ : "";
}

}  // namespace rlrun::rl
