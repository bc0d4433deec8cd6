#include "rl/weight_sync/publisher.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/os/files.hpp"
#include "rl/model/llama_files.hpp"
#include "rl/model/model_folder.hpp"

namespace rlrun::rl {
namespace {

/// Removes a folder and ignores errors: on NFS, removal fails while an inference engine still has
/// one of the files open.
void try_to_remove(const std::filesystem::path& folder) {
  std::error_code ignored;
  std::filesystem::remove_all(folder, ignored);
}

}  // namespace

void export_model(const Group<Trainer>& trainers, const ModelInfo& model,
                  const std::filesystem::path& folder, bool is_final) {
  make_folders(folder);
  complete_model_folder(folder, model,
                        get(trainers.call_all<&Trainer::write_model>(absolute(folder), is_final)));
}

Publisher::Publisher(const Options& options, const ModelInfo& model,
                     Channel<detail::Order> requests, std::filesystem::path folder)
    : options_(options),
      model_(model),
      requests_(std::move(requests)),
      folder_(std::move(folder)) {}

Publisher::~Publisher() {
  // Remove the folders that hold published weights and the inference servers' files. This includes
  // any left behind by an earlier attempt of this run that was killed.
  const auto own = files_matching(folder_, "@(step_+([0-9]).|server_)+([0-9])");
  std::ranges::for_each(own, try_to_remove);
  if (!own.empty()) remove_files(folder_, {});
}

Weights Publisher::publish(const Group<Trainer>& trainers, long version, long lineage) {
  const std::filesystem::path folder = folder_of(version, lineage);
  if (model_.is_hosted()) {
    // An evaluation may have published this version already.
    if (written_.empty() || written_.back() != folder) {
      try_to_remove(folder);
      export_model(trainers, model_, folder, /*is_final=*/false);
      note_written(folder);
    }
    return {.version = version, .lineage = lineage, .folder = folder};
  }
  if (options_.trainer_has_gpu) take_orders();
  Weights weights = trainers[0].call<&Trainer::publish>(version, lineage, orders_).get();
  orders_.clear();
  if (options_.carrier == Carrier::filesystem) {
    write_llama(weights.folder = folder, model_, std::exchange(weights.buckets, {}), weights.bf16);
    note_written(folder);
  }
  return weights;
}

void Publisher::take_orders() {
  try {
    while (const auto order = requests_.receive(Duration::zero())) {
      // Drop this inference engine's earlier requests for weights. That includes requests from
      // before a restart of the engine, or else the trainer would wait for a dead process.
      std::erase_if(orders_, [&](const detail::Order& old) {
        return old.engine == order->engine ||
               (old.rank == order->rank && old.incarnation < order->incarnation);
      });
      orders_.push_back(*order);
    }
  } catch (const Timeout&) {
    return;
  } catch (const ObjectLost&) {
    // The channel on which inference engines request weights was lost when this node's daemon died.
    // The engines fall back to reading the weights from the object store.
    return;
  }
}

std::filesystem::path Publisher::folder_of(long version, long lineage) const {
  return folder_ / fmt::format("step_{}.{}", version, lineage);
}

void Publisher::note_written(const std::filesystem::path& folder) {
  if (written_.empty() || written_.back() != folder) written_.push_back(folder);
  // Delete only the weight versions that are too stale to train on. Rollouts in flight may still
  // load the newer ones.
  for (; std::ssize(written_) > options_.max_staleness + 2; written_.pop_front()) {
    try_to_remove(written_.front());
  }
}

}  // namespace rlrun::rl
