#pragma once

#include "rl/backends/role_backends.hpp"
#include "rl/torch/model/device.hpp"
#include "rl/torch/model/llama.hpp"

namespace rlrun::rl {

/// The built-in implementation of the reference model. It holds a full, unsharded copy of the base
/// model.
class BuiltInReference final : public ReferenceBackend {
 public:
  /// `trainer` supplies the micro-batch limits for the forward passes.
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
