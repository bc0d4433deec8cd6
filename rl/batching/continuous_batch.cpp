#include "rl/batching/continuous_batch.hpp"

#include <rlrun/actor.hpp>

#include "base/clock.hpp"

namespace rlrun::rl {

BatchLimits batch_limits_of(const Config& config, const LlamaShape& shape, bool bf16) {
  // Indices of blocks have 32 bits.
  constexpr double kMaxBlocks = 1 << 30;
  // The rest of a GPU is for two versions of the weights, and for a pass's activations.
  constexpr double kShareOfGpu = 0.3;
  constexpr double kGbOnCpu = 4;
  const InferenceConfig& inference = config.inference;
  const double gpus = std::min(config.roles.rollout.gpus, 1.0);
  const double usual_gb = gpus > 0 ? kShareOfGpu * gpus * config.gpu_memory : kGbOnCpu;
  const double gb = inference.cache_gb > 0 ? inference.cache_gb : usual_gb;
  const std::int64_t block_bytes =
      2 * shape.layers * shape.kv_heads * shape.head_size * (bf16 ? 2 : 4);
  const double blocks = gb * 1e9 / static_cast<double>(block_bytes);
  return {inference.max_sequences, static_cast<std::int64_t>(std::min(blocks, kMaxBlocks)),
          std::max<std::int64_t>(8 * inference.max_sequences, BatchLimits().prefill_tokens)};
}

SequenceId ContinuousBatch::add(const Request& request) {
  const SequenceId id = scheduler_.add(request.context, request.max_tokens, request.priority);
  entries_.emplace(id, Entry{request.max_tokens,
                             {.temperature = request.temperature, .truncation = request.truncation},
                             std::mt19937_64(request.seed)});
  return id;
}

void ContinuousBatch::remove(SequenceId id) {
  scheduler_.remove(id);
  entries_.erase(id);
}

void ContinuousBatch::set_version(long version) {
  version_ = version;
  scheduler_.forget_cache();
}

std::vector<ContinuousBatch::Finished> ContinuousBatch::step(Decoder& decoder) {
  const TimePoint start = steady_now();
  const Pass& pass = scheduler_.plan();
  draws_.clear();
  for (const auto& [id, output] : pass.readers) {
    Entry& entry = entries_.at(id);
    Draw& draw = draws_.emplace_back(entry.settings);
    draw.output = output;
    draw.chance = std::uniform_real_distribution<double>()(entry.random);
  }
  decoder.run(pass, draws_);
  const double seconds = in_seconds(steady_now() - start);
  scheduler_.for_each_running([&](SequenceId id) { entries_.at(id).turn.slot_seconds += seconds; });

  std::vector<Finished> finished;
  for (std::size_t index = 0; index < draws_.size(); ++index) {
    const SequenceId id = pass.readers[index].sequence;
    const Draw& draw = draws_[index];
    Entry& entry = entries_.at(id);
    Turn& turn = entry.turn;
    turn.tokens.reserve(entry.max_tokens);
    turn.logprobs.reserve(entry.max_tokens);
    continue_with_version(turn, version_);
    turn.tokens.push_back(draw.token);
    turn.logprobs.push_back(draw.logprob);
    if (std::ssize(turn.tokens) < entry.max_tokens &&
        std::ranges::count(end_tokens_, draw.token) == 0) {
      scheduler_.extend(id, draw.token);
    } else {
      // Copy the turn: a move would keep the capacity that was reserved for `max_tokens`.
      finished.push_back({id, turn});
      remove(id);
    }
  }
  return finished;
}

std::vector<Turn> generate(Decoder& decoder, const std::vector<Request>& requests,
                           const Tokens& end_tokens, const BatchLimits& limits) {
  ContinuousBatch batch(limits, end_tokens);
  for (const Request& request : requests) batch.add(request);
  std::vector<Turn> turns(requests.size());
  while (!batch.is_empty()) {
    if (cancelled()) throw Cancelled("nobody waits for these turns any more");
    for (auto& [id, turn] : batch.step(decoder)) turns[id.arrival] = std::move(turn);
  }
  return turns;
}

}  // namespace rlrun::rl
