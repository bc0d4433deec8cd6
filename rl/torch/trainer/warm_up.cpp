#include <rlrun/rl/adamw.hpp>

#include <ATen/Parallel.h>

#include "rl/common/seeds.hpp"
#include "rl/data/reverse_digits.hpp"
#include "rl/model/toy_tokenizer.hpp"
#include "rl/model_source/base_model.hpp"
#include "rl/torch/model/buckets.hpp"
#include "rl/torch/model/device.hpp"
#include "rl/torch/model/policy.hpp"

namespace rlrun::rl {

Buckets warm_up(const Config& config) {
  // Use one thread, since the number of threads changes the rounding (R4).
  const int threads = at::get_num_threads();
  at::set_num_threads(1);
  const std::vector<Prompt> training = reverse_digits(config.seed).training;
  AdamW adam = AdamW::starting_at(
      initial_llama_weights(config.model, seed_for(config.seed, Purpose::initial_weights)));
  for (long step = 0; step < config.warm_up.steps; ++step) {
    std::vector<Episode> examples;
    for (const Prompt& example : warm_up_examples(training, config, step)) {
      examples.push_back({{{.tokens = encode_prompt(example.text)},
                           {.from_policy = true, .tokens = encode_answer(example.answer)}}});
    }
    const at::Tensor weights = adam.weights.detach().requires_grad_();
    policy_logprobs(Llama(config.model, weights), pointers_to(std::as_const(examples)), 1)
        .mean()
        .neg()
        .backward();
    adam.descend(weights.grad(), norm_of(weights.grad()), {.lr = config.warm_up.lr});
  }
  at::set_num_threads(threads);
  return to_buckets(adam.weights);
}

}  // namespace rlrun::rl
