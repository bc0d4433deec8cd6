#include "rl/torch/trainer/warm_up.hpp"

#include <rlrun/rl/adamw.hpp>

#include <ATen/Parallel.h>

#include "rl/common/seeds.hpp"
#include "rl/data/reverse_digits.hpp"
#include "rl/model/toy_tokenizer.hpp"
#include "rl/torch/model/buckets.hpp"
#include "rl/torch/model/device.hpp"
#include "rl/torch/model/policy.hpp"

namespace rlrun::rl {

Buckets warm_up(const LlamaShape& shape, const WarmUpConfig& settings, std::int64_t seed) {
  // Use one thread, since the number of threads changes the rounding (guarantee R4).
  const int threads = at::get_num_threads();
  at::set_num_threads(1);
  const std::vector<Prompt> training = reverse_digits(seed).training;
  AdamW adam =
      AdamW::starting_at(initial_llama_weights(shape, seed_for(seed, Purpose::initial_weights)));
  for (long step = 0; step < settings.steps; ++step) {
    std::vector<Episode> examples;
    for (const Prompt& example : warm_up_examples(training, settings, seed, step)) {
      examples.push_back({{{.tokens = encode_prompt(example.text)},
                           {.from_policy = true, .tokens = encode_answer(example.answer)}}});
    }
    const at::Tensor weights = adam.weights.detach().requires_grad_();
    policy_logprobs(Llama(shape, weights), pointers_to(std::as_const(examples)), 1)
        .mean()
        .neg()
        .backward();
    adam.descend(weights.grad(), norm_of(weights.grad()), {.lr = settings.lr});
  }
  at::set_num_threads(threads);
  return to_buckets(adam.weights);
}

}  // namespace rlrun::rl
