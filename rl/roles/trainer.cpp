#include <rlrun/rl/trainer.hpp>

#include "base/hash.hpp"
#include "rl/backends/torch_library.hpp"
#include "rl/hosted/hosted_roles.hpp"

namespace rlrun::rl {

Trainer::Trainer(const Config& config, const RunAssets& assets)
    : backend_(assets.model.is_hosted() ? fsdp_trainer(config, assets)
                                        : torch_backends().trainer(config, assets)) {}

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

void Trainer::start_saving(const std::filesystem::path& folder) { backend_->start_saving(folder); }

std::optional<SavedShards> Trainer::finish_saving(bool waits) {
  return backend_->finish_saving(waits);
}

WrittenWeights Trainer::write_model(const std::filesystem::path& folder, bool is_final) {
  return backend_->write_model(folder, is_final);
}

void Trainer::write_adapter(const std::filesystem::path& folder) {
  backend_->write_adapter(folder);
}

std::vector<std::uint64_t> Trainer::broadcast(const Weights& weights,
                                              const std::vector<detail::Order>& servers) {
  return backend_->broadcast(weights, servers);
}

FileSum Trainer::checksum(const std::filesystem::path& file) const {
  return {file_size(file), sha256_of_file(file)};
}

}  // namespace rlrun::rl
