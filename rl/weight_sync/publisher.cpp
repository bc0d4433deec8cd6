#include "rl/weight_sync/publisher.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/os/files.hpp"
#include "rl/model/llama_files.hpp"

namespace rlrun::rl {
namespace {

/// Removes a folder and ignores errors: on NFS, an engine may still have one of its files open.
void try_to_remove(const std::filesystem::path& folder) {
  std::error_code ignored;
  std::filesystem::remove_all(folder, ignored);
}

}  // namespace

Publisher::Publisher(const Options& options, const ModelInfo& model,
                     Channel<detail::Order> requests, std::filesystem::path folder)
    : options_(options),
      model_(model),
      requests_(std::move(requests)),
      folder_(std::move(folder)) {}

Publisher::~Publisher() {
  // Remove the folders of published weights and of inference servers, including any that this run
  // left behind when it was killed earlier.
  const auto own = files_matching(folder_, "@(step_+([0-9]).|server_)+([0-9])");
  std::ranges::for_each(own, try_to_remove);
  if (!own.empty()) remove_files(folder_, {});
}

Weights Publisher::publish(const Actor<Trainer>& trainer, long version, long lineage) {
  if (options_.trainer_has_gpu) take_orders();
  Weights weights = trainer.call<&Trainer::publish>(version, lineage, orders_).get();
  orders_.clear();
  if (options_.carrier == Carrier::filesystem) move_to_files(weights);
  return weights;
}

void Publisher::take_orders() {
  try {
    while (const auto order = requests_.receive(Duration::zero())) {
      // Drop this engine's earlier requests for weights. If the engine was restarted, also drop
      // those of its dead process, which the trainer would otherwise wait for in vain.
      std::erase_if(orders_, [&](const detail::Order& old) {
        return old.engine == order->engine ||
               (old.rank == order->rank && old.incarnation < order->incarnation);
      });
      orders_.push_back(*order);
    }
  } catch (const Timeout&) {
    return;
  } catch (const ObjectLost&) {
    // The channel of requests for weights was lost when this node's daemon died. Engines then read
    // the weights from the object store instead.
    return;
  }
}

void Publisher::move_to_files(Weights& weights) {
  weights.folder = folder_ / fmt::format("step_{}.{}", weights.version, weights.lineage);
  write_llama(weights.folder, model_, std::exchange(weights.buckets, {}), weights.bf16);
  if (written_.empty() || written_.back() != weights.folder) written_.push_back(weights.folder);
  // Keep the files of every version that is not yet too stale to train on, since rollouts in flight
  // may still load them.
  for (; std::ssize(written_) > options_.max_staleness + 2; written_.pop_front()) {
    try_to_remove(written_.front());
  }
}

}  // namespace rlrun::rl
