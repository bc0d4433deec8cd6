#include <rlrun/rl/trainer.hpp>

#include "rl/backends/torch_library.hpp"

namespace rlrun::rl {

Trainer::Trainer(const Config& config, const RunAssets& assets)
    : backend_(torch_backends().trainer(config, assets)) {}

Trainer::~Trainer() = default;

Metrics Trainer::step(const Batch& batch) { return backend_->step(batch); }

double Trainer::loss(const Batch& batch) { return backend_->loss(batch); }

void Trainer::load(const TrainerState& state, const detail::ProcessGroupPost& post) {
  backend_->load(state, post);
}

TrainerState Trainer::save() const { return backend_->save(); }

Weights Trainer::publish(long version, long lineage, const std::vector<detail::Order>& orders) {
  return backend_->publish(version, lineage, orders);
}

std::vector<Episode> Trainer::complete(const std::vector<Prompt>& prompts) const {
  return backend_->complete(prompts);
}

}  // namespace rlrun::rl
