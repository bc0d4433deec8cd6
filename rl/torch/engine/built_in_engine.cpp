#include "rl/torch/engine/built_in_engine.hpp"

#include "rl/model/array_files.hpp"
#include "rl/torch/model/buckets.hpp"

namespace rlrun::rl {

void BuiltInEngine::subscribe(const Channel<detail::Order>& orders, Duration limit) {
  if (device_.gpu != nullptr) receiver_.emplace(llama_size(shape_), device_, orders, limit);
}

std::vector<Turn> BuiltInEngine::complete(const std::vector<Request>& requests,
                                          const Weights& weights) {
  const auto loaded = at_least(weights);
  const Request& first = requests.at(0);
  std::vector<Turn> turns =
      generate(loaded->model, requests, {first.temperature, first.truncation, end_tokens_});
  for (Turn& turn : turns) turn.version = loaded->version;
  return turns;
}

std::shared_ptr<const BuiltInEngine::Loaded> BuiltInEngine::at_least(const Weights& weights) {
  const std::lock_guard lock(mutex_);
  if (!newest_ || !suffices(newest_->lineage, newest_->version, weights)) {
    newest_.reset();
    newest_ = std::make_shared<Loaded>(
        Loaded{weights.lineage, weights.version, Llama(shape_, fetch(weights))});
  }
  return newest_;
}

at::Tensor BuiltInEngine::fetch(const Weights& weights) {
  const at::Tensor delivered = receiver_ ? receiver_->take(weights) : at::Tensor();
  if (delivered.defined()) return delivered.to(device_.options);
  const Buckets buckets =
      weights.folder.empty() ? weights.buckets : read_array(weights.folder / kModelFile).array;
  return load_array(buckets, type_for(weights.bf16), llama_size(shape_), device_.options);
}

}  // namespace rlrun::rl
