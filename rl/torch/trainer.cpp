#include <rlrun/rl/roles.hpp>

#include <ATen/Parallel.h>

#include <cmath>

#include "rl/reverse_digits.hpp"
#include "rl/seeds.hpp"
#include "rl/tokens.hpp"
#include "rl/torch/grpo_loss.hpp"
#include "rl/torch/learner.hpp"
#include "rl/torch/policy.hpp"

namespace rlrun::rl {
namespace {

std::unique_ptr<Learner> fresh_learner(const Config& config) {
  return std::make_unique<Learner>(
      initial_llama_weights(config.model, seed_for(config.seed, Purpose::initial_weights)));
}

/// It rises over the first steps, and falls to zero over all.
double learning_rate(const Config& config, long step) {
  const double rise = static_cast<double>(step + 1) / static_cast<double>(std::max<std::int64_t>(
                                                          config.trainer.lr_warmup_steps, 1));
  return config.trainer.lr * std::min(rise, 1.0) *
         (1 - static_cast<double>(step) / static_cast<double>(config.max_steps));
}

TokenScores score_tokens(const Llama& model, const Batch& batch, double temperature) {
  std::vector<const Episode*> episodes;
  std::vector<float> sampled;
  std::vector<float> reference;
  std::vector<float> advantages;
  for (const Experience& group : batch.groups) {
    for (std::size_t i = 0; i < group.samples.episodes.size(); ++i) {
      episodes.push_back(&group.samples.episodes[i]);
      for (const Turn& turn : episodes.back()->turns) {
        if (turn.from_policy) {
          sampled.insert(sampled.end(), turn.logprobs.begin(), turn.logprobs.end());
        }
      }
      reference.insert(reference.end(), group.reference.at(i).begin(), group.reference.at(i).end());
      if (reference.size() != sampled.size()) {
        throw Error("an episode and its reference log-probabilities differ in length");
      }
      advantages.resize(sampled.size(), static_cast<float>(group.advantages.at(i)));
    }
  }
  return {policy_logprobs(model, episodes, temperature), tensor_of(sampled), tensor_of(reference),
          tensor_of(advantages)};
}

}  // namespace

Trainer::Trainer(const Config& config) : config_(config) {
  at::set_num_threads(std::max(1, static_cast<int>(config.roles.trainer.cpus)));
  learner_ = fresh_learner(config_);
}

Trainer::~Trainer() = default;

double Trainer::warm_up() {
  const ReverseDigits task(config_);
  learner_ = fresh_learner(config_);
  double last_loss = NAN;
  for (long step = 0; step < config_.warm_up.steps; ++step) {
    std::vector<Episode> examples;
    for (const Prompt& example : task.warm_up_examples(step)) {
      examples.push_back({{{.tokens = encode_prompt(example.text)},
                           {.from_policy = true, .tokens = encode_answer(example.answer)}}});
    }
    const at::Tensor loss =
        policy_logprobs(Llama(config_.model, learner_->weights()), pointers_to(examples), 1)
            .mean()
            .neg();
    learner_->descend(loss, {.lr = config_.warm_up.lr});
    last_loss = loss.item<double>();
  }
  learner_ = std::make_unique<Learner>(learner_->weights().detach());
  return last_loss;
}

Metrics Trainer::step(const Batch& batch) {
  if (batch.groups.empty()) return {{"skipped_updates", 1}};
  const TrainerConfig& settings = config_.trainer;
  const Llama model(config_.model, learner_->weights());
  const auto [loss, kl] =
      grpo_loss(score_tokens(model, batch, config_.sampling.temperature), settings);
  const double lr = learning_rate(config_, batch.step);
  const double norm =
      learner_->descend(loss, {lr, settings.beta1, settings.beta2, settings.max_norm});
  return {{"loss", loss.item<double>()},
          {"kl", kl.item<double>()},
          {"grad_norm", norm},
          {"lr", lr},
          {"skipped_updates", std::isfinite(norm) ? 0 : 1}};
}

std::vector<Episode> Trainer::complete(const std::vector<Prompt>& prompts) const {
  const Llama model(config_.model, learner_->weights().detach());
  std::vector<Episode> episodes;
  std::vector<std::string> batch;
  for (std::size_t i = 0; i < prompts.size(); ++i) {
    batch.push_back(prompts[i].text);
    if (i + 1 < prompts.size() && prompts[i + 1].text.size() == batch.back().size()) continue;
    std::ranges::move(generate(model, std::exchange(batch, {}), {config_.sampling.max_tokens}),
                      std::back_inserter(episodes));
  }
  return episodes;
}

std::vector<Ref<Buffer>> Trainer::weights() const { return {learner_->publish()}; }

Ref<Buffer> Trainer::save() const { return learner_->save(); }

void Trainer::load(const Buffer& saved) { learner_->load(saved); }

}  // namespace rlrun::rl
