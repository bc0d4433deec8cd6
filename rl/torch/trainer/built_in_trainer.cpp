#include <rlrun/cluster.hpp>
#include <rlrun/rl/trainer.hpp>

#include <c10/core/GradMode.h>

#include <cmath>
#include <numbers>

#include "base/clock.hpp"
#include "rl/torch/engine/decoding.hpp"
#include "rl/torch/model/buckets.hpp"
#include "rl/torch/model/policy.hpp"
#include "rl/torch/trainer/objective.hpp"
#include "rl/torch/trainer/sender.hpp"
#include "rl/torch/trainer/sharded_parameters.hpp"

namespace rlrun::rl {
namespace {

constexpr std::int64_t kPromptsAtOnce = 256;
/// The token budget of an evaluation batch, as a multiple of `micro_batch_tokens`. It can be larger
/// than in training, because a token takes less memory without gradients.
constexpr std::int64_t kMicroBatchesAtOnce = 4;

/// Returns the learning-rate multiplier after the fraction `done` of the steps past warm-up.
double decay_of(Schedule schedule, double done) {
  if (schedule == Schedule::cosine) return (1 + std::cos(std::numbers::pi * done)) / 2;
  return schedule == Schedule::linear ? 1 - done : 1;
}

/// Returns the optimizer's hyperparameters for `step`. The learning-rate schedules are those of
/// transformers, whose warm-up begins at 0.
Update update_for(const Config& config, long step) {
  const TrainerConfig& settings = config.trainer;
  const std::int64_t warm_up = settings.lr_warmup_steps;
  const auto share = [](std::int64_t part, std::int64_t whole) {
    return static_cast<double>(part) / static_cast<double>(std::max<std::int64_t>(whole, 1));
  };
  const double lr =
      settings.lr * (step < warm_up ? share(step, warm_up)
                                    : decay_of(settings.schedule,
                                               share(step - warm_up, config.max_steps - warm_up)));
  return {lr, settings.beta1, settings.beta2, settings.weight_decay, settings.max_norm};
}

std::vector<Turn> complete_greedily(const Llama& model, std::span<const Request> requests,
                                    std::int64_t budget) {
  std::vector<Turn> turns;
  while (!requests.empty()) {
    const auto some =
        requests.first(rows_that_fit(requests, kPromptsAtOnce, budget, [](const Request& request) {
          return std::ssize(request.context) + request.max_tokens;
        }));
    std::ranges::move(generate(model, {some.begin(), some.end()}, {}), std::back_inserter(turns));
    requests = requests.subspan(some.size());
  }
  return turns;
}

}  // namespace

class Trainer::State {
 public:
  explicit State(Config settings) : config(std::move(settings)) {}

  ShardedParameters& loaded() {
    if (!learner) throw Error("this trainer is blank: Run::restore must load a pinned group first");
    return *learner;
  }

  const Config config;
  Device device{config.model, config.roles.trainer};
  const Tokenizer tokenizer{config};
  std::optional<ProcessGroup> process_group;
  std::optional<ShardedParameters> learner;
  std::optional<Sender> sender;
};

Trainer::Trainer(const Config& config) : state_(std::make_unique<State>(config)) {}

Trainer::~Trainer() = default;

void Trainer::load(const TrainerState& state, const detail::ProcessGroupPost& post) {
  State& own = *state_;
  own.learner.reset();
  own.process_group.emplace(post, self().rank, own.device.gpu,
                            from_seconds(own.config.roles.trainer.deadline));
  own.learner.emplace(own.config, own.device, *own.process_group, state);
}

TrainerState Trainer::save() const { return state_->loaded().save(); }

Metrics Trainer::step(const Batch& batch) {
  const Config& config = state_->config;
  ShardedParameters& learner = state_->loaded();
  const Objective objective(batch, config, *state_->process_group, learner.models());
  if (objective.is_empty()) return {{"skipped_updates", 0}};

  const Update update = update_for(config, batch.step);
  Metrics metrics{{"lr", update.lr}, {"skipped_updates", 0}};
  std::vector<double> sums(5);
  const auto epochs = static_cast<double>(config.trainer.epochs);
  for (std::int64_t epoch = 0; epoch < config.trainer.epochs; ++epoch) {
    for (std::size_t index = 0; index < objective.micro_batches(); ++index) {
      const Objective::Part part = objective.part(index, learner.models());
      learner.accumulate(part.loss);
      sums = {sums[0] + part.loss.item<double>(), sums[1] + part.kl, sums[2] + part.value_loss,
              sums[3] + part.gaps, sums[4] + part.tokens};
    }
    const double norm = learner.descend(update);
    metrics["grad_norm"] += norm / epochs;
    metrics["skipped_updates"] += std::isfinite(norm) ? 0 : 1;
  }
  sums = state_->process_group->sum(sums);
  const auto [loss, kl, value_loss, gaps, tokens] =
      std::tie(sums[0], sums[1], sums[2], sums[3], sums[4]);
  metrics["loss"] = loss / epochs;
  if (tokens > 0) metrics["sampler_gap"] = gaps / tokens;
  if (config.trainer.kl > 0) metrics["kl"] = kl / epochs;
  if (config.trainer.loss == Loss::ppo) metrics["value_loss"] = value_loss / epochs;
  return metrics;
}

double Trainer::loss(const Batch& batch) {
  ShardedParameters& learner = state_->loaded();
  const c10::NoGradGuard no_gradients;
  const Objective objective(batch, state_->config, *state_->process_group, learner.models());
  if (objective.is_empty()) return std::nan("");
  double sum = 0;
  for (std::size_t index = 0; index < objective.micro_batches(); ++index) {
    sum += objective.part(index, learner.models()).loss.item<double>();
  }
  return state_->process_group->sum(std::vector{sum}).front();
}

Weights Trainer::publish(long version, long lineage, const std::vector<detail::Order>& orders) {
  State& own = *state_;
  const at::Tensor policy = own.loaded().policy();
  // Always write to the object store, so that an engine that starts later need not wait for the
  // next step.
  Weights weights{version, lineage, to_buckets(policy), {}, policy.scalar_type() == at::kBFloat16};
  if (orders.empty() || own.device.gpu == nullptr) return weights;
  if (!own.sender) own.sender.emplace(*own.device.gpu, own.config);
  weights.delivered = own.sender->deliver(weights, policy, own.learner->shared_handle(), orders);
  return weights;
}

std::vector<Episode> Trainer::complete(const std::vector<Prompt>& prompts) const {
  const Config& config = state_->config;
  const Llama model(config.model, state_->loaded().policy());
  return answer_each(
      prompts, config, state_->tokenizer, 0, [&](const std::vector<Request>& requests) {
        return complete_greedily(model, requests,
                                 kMicroBatchesAtOnce * config.trainer.micro_batch_tokens);
      });
}

}  // namespace rlrun::rl
