#include "rl/orchestrator/greedy_answers.hpp"

#include <deque>

#include "rl/inference/proxy_client.hpp"

namespace rlrun::rl {
namespace {

/// The number of prompts in one call. Several calls keep several engines busy.
constexpr std::size_t kPromptsInACall = 32;

Async<std::vector<Turn>> sample_in_parts(const EngineClient& client,
                                         const std::vector<Request>& requests,
                                         const Weights& weights) {
  std::vector<std::vector<Request>> calls;
  for (const Request& request : requests) {
    if (calls.empty() || calls.back().size() == kPromptsInACall) calls.emplace_back();
    calls.back().push_back(request);
  }
  std::vector<Async<std::vector<Turn>>> pending;
  pending.reserve(calls.size());
  std::deque<AsyncSampler> samplers;
  for (const std::vector<Request>& call : calls)
    pending.push_back(samplers.emplace_back(client.open())(call, weights));
  std::vector<std::vector<Turn>> answers = co_await when_all(std::move(pending));
  std::vector<Turn> turns;
  for (std::vector<Turn>& some : answers) std::ranges::move(some, std::back_inserter(turns));
  co_return turns;
}

}  // namespace

std::vector<Episode> answers_of_trainers(const Group<Trainer>& trainers,
                                         const std::vector<Prompt>& prompts) {
  std::vector<std::vector<Prompt>> shares(trainers.size());
  for (std::size_t index = 0; index < prompts.size(); ++index) {
    shares[index * shares.size() / prompts.size()].push_back(prompts[index]);
  }
  std::vector<Episode> answers;
  for (std::vector<Episode>& some : get(trainers.scatter<&Trainer::complete>(shares)))
    std::ranges::move(some, std::back_inserter(answers));
  return answers;
}

std::unique_ptr<Engine> greedy_engine(const Config& config, const RunAssets& assets) {
  TurnSettings settings = TurnSettings::of(config, assets.model);
  settings.temperature = 0;
  AsyncSampler sampler = std::bind_front(
      sample_in_parts, outside_engines(config.inference.backend, assets.name_prefix));
  return std::make_unique<Engine>(
      std::vector{settings},
      make_tokenizer(assets.model, config.model, config.sampling.stop_tokens),
      EngineClient{[sampler = std::move(sampler)] { return sampler; }});
}

}  // namespace rlrun::rl
