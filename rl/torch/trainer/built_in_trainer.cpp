#include "rl/torch/trainer/built_in_trainer.hpp"

#include <rlrun/cluster.hpp>

#include <ATen/Parallel.h>
#include <c10/core/GradMode.h>

#include <cmath>
#include <deque>

#include "base/clock.hpp"
#include "rl/algorithms/lr_schedule.hpp"
#include "rl/batching/continuous_batch.hpp"
#include "rl/cpu/cpu_decoder.hpp"
#include "rl/torch/engine/tensor_decoder.hpp"
#include "rl/torch/model/buckets.hpp"
#include "rl/torch/model/policy.hpp"
#include "rl/weight_sync/delta.hpp"

namespace rlrun::rl {
namespace {

constexpr std::int64_t kPromptsAtOnce = 256;
/// The KV cache of an evaluation, as a multiple of `micro_batch_tokens`. It can be larger
/// than in training, because a token takes less memory without gradients.
constexpr std::int64_t kMicroBatchesAtOnce = 4;

Update update_for(const TrainerConfig& settings, std::int64_t max_steps, long step) {
  return {learning_rate(settings, max_steps, step), settings.beta1, settings.beta2,
          settings.weight_decay, settings.max_norm};
}

std::unique_ptr<Decoder> decoder_of(const LlamaShape& shape, const at::Tensor& weights,
                                    const Device& device, std::int64_t blocks) {
  if (device.gpu != nullptr) {
    auto decoder = std::make_unique<TensorDecoder>(blocks);
    decoder->load({shape, weights});
    return decoder;
  }
  auto decoder = std::make_unique<cpu::CpuDecoder>(shape, device.is_bf16(), at::get_num_threads());
  decoder->load({{span_of(weights)}, device.is_bf16()});
  return decoder;
}

}  // namespace

BuiltInTrainer::BuiltInTrainer(const Config& config, const RunAssets& assets)
    : settings_{config.trainer, config.sampling, config.inference.backend},
      turn_settings_(TurnSettings::of(config, assets.model)),
      broadcast_(config.weight_broadcast),
      max_steps_(config.max_steps),
      exchange_limit_(from_seconds(config.roles.trainer.deadline)),
      shape_(llama_shape_of(assets.model)),
      base_(assets.base),
      device_(config.model.precision, config.roles.trainer.cpus),
      tokenizer_(make_tokenizer(assets.model, config.model, config.sampling.stop_tokens)) {}

ShardedParameters& BuiltInTrainer::loaded() {
  if (!learner_) throw Error("this trainer is blank: Run::restore must load a pinned group first");
  return *learner_;
}

void BuiltInTrainer::load(const TrainerState& state, const detail::ProcessGroupPost& post) {
  learner_.reset();
  published_ = {};
  // On one node all engines read the whole weights in place.
  sends_deltas_ = broadcast_.type == Carrier::store && device_.is_bf16() && nodes().size() > 1;
  process_group_.emplace(post, self().rank, device_.gpu, exchange_limit_);
  learner_.emplace(shape_, settings_.trainer.loss == Loss::ppo, base_, device_, *process_group_,
                   state);
}

TrainerState BuiltInTrainer::save() { return loaded().save(); }

Metrics BuiltInTrainer::step(const Batch& batch) {
  const TrainerConfig& trainer = settings_.trainer;
  ShardedParameters& learner = loaded();
  // All are made before the first update, whose starting weights they need.
  std::deque<Objective> objectives;
  for (const Groups groups : mini_batches_of(batch, trainer.mini_batches)) {
    if (objectives.emplace_back(groups, settings_, *process_group_, learner.models()).is_empty())
      objectives.pop_back();
  }
  if (objectives.empty()) return {{"skipped_updates", 0}};

  const Update update = update_for(trainer, max_steps_, batch.step);
  Metrics metrics{{"lr", update.lr}, {"skipped_updates", 0}};
  std::vector<double> sums(6);
  const std::size_t count = trainer.epochs * objectives.size();
  const auto updates = static_cast<double>(count);
  for (std::size_t done = 0; done < count; ++done) {
    const Objective& objective = objectives[done % objectives.size()];
    for (std::size_t index = 0; index < objective.micro_batches(); ++index) {
      const Objective::Part part = objective.part(index, learner.models());
      learner.accumulate(part.loss);
      const std::array own{
          part.loss.item<double>(), part.kl, part.value_loss, part.gaps, part.tokens, part.clipped};
      std::ranges::transform(sums, own, sums.begin(), std::plus{});
    }
    const double norm = learner.descend(update);
    metrics["grad_norm"] += norm / updates;
    metrics["skipped_updates"] += std::isfinite(norm) ? 0 : 1;
  }
  sums = process_group_->sum(sums);
  const auto [loss, kl, value_loss, gaps, tokens, clipped] =
      std::tie(sums[0], sums[1], sums[2], sums[3], sums[4], sums[5]);
  metrics["loss"] = loss / updates;
  if (tokens > 0) metrics["sampler_gap"] = gaps / tokens;
  if (trainer.loss != Loss::supervised) metrics["clipped_share"] = clipped / updates;
  if (trainer.kl > 0) metrics["kl"] = kl / updates;
  if (trainer.loss == Loss::ppo) metrics["value_loss"] = value_loss / updates;
  return metrics;
}

double BuiltInTrainer::loss(const Batch& batch) {
  ShardedParameters& learner = loaded();
  const c10::NoGradGuard no_gradients;
  const Objective objective(batch.groups, settings_, *process_group_, learner.models());
  if (objective.is_empty()) return std::nan("");
  double sum = 0;
  for (std::size_t index = 0; index < objective.micro_batches(); ++index) {
    sum += objective.part(index, learner.models()).loss.item<double>();
  }
  return process_group_->sum(std::vector{sum}).front();
}

Weights BuiltInTrainer::publish(long version, long lineage,
                                const std::vector<detail::Order>& orders) {
  const at::Tensor policy = loaded().policy();
  // Write the weights to the object store even if all engines get them GPU-to-GPU, so that an
  // engine that starts later need not wait for the next step.
  Weights weights{version, lineage, to_buckets(policy), {}, device_.is_bf16()};
  if (sends_deltas_) {
    weights.delta = delta_between(published_, weights);
    published_ = {version, lineage, weights.buckets, {}, weights.bf16};
  }
  if (orders.empty() || device_.gpu == nullptr) return weights;
  if (!sender_) sender_.emplace(*device_.gpu, shape_, broadcast_);
  weights.delivered = sender_->deliver(weights, policy, learner_->shared_handle(), orders);
  return weights;
}

std::vector<Episode> BuiltInTrainer::complete(const std::vector<Prompt>& prompts) {
  const BatchLimits limits{kPromptsAtOnce,
                           kMicroBatchesAtOnce * settings_.trainer.micro_batch_tokens};
  const auto decoder = decoder_of(shape_, loaded().policy(), device_, limits.blocks);
  TurnSettings greedy = turn_settings_;
  greedy.temperature = 0;
  return answer_each(prompts, greedy, *tokenizer_, 0, [&](const std::vector<Request>& requests) {
    return generate(*decoder, requests, greedy.end_tokens, limits);
  });
}

}  // namespace rlrun::rl
