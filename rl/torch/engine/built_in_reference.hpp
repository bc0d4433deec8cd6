#pragma once

#include "rl/backends/role_backends.hpp"
#include "rl/torch/model/device.hpp"
#include "rl/torch/model/llama.hpp"

namespace rlrun::rl {

/// The built-in back end of the reference model, which has one whole copy of it.
class BuiltInReference final : public ReferenceBackend {
 public:
  /// It keeps to the micro-batch limits of `trainer`.
  BuiltInReference(const LoadedModel& base, const Device& device, const TrainerConfig& trainer,
                   double temperature)
      : model_(load_llama(base, device.options, Head::policy)),
        temperature_(temperature),
        micro_batch_size_(trainer.micro_batch_size),
        micro_batch_tokens_(trainer.micro_batch_tokens) {}

  [[nodiscard]] Logprobs logprobs(const Samples& samples) const override;

 private:
  Llama model_;
  double temperature_;
  std::int64_t micro_batch_size_;
  std::int64_t micro_batch_tokens_;
};

}  // namespace rlrun::rl
