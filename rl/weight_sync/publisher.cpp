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

Publisher::Publisher(const Options& options, const RunAssets& assets, std::filesystem::path folder)
    : options_(options),
      model_(assets.model),
      requests_(assets.orders),
      folder_(std::move(folder)) {
  if (!model_.is_hosted() || options_.carrier != Carrier::nccl) return;
  on_demand_.emplace(assets.demands, [this] {
    const std::lock_guard lock(mutex_);
    write_newest();
    return newest_.value_or(Weights{});
  });
}

Publisher::~Publisher() {
  on_demand_.reset();
  // Remove the folders that hold published weights and the inference servers' files. This includes
  // any left behind by an earlier attempt of this run that was killed.
  const auto own = files_matching(folder_, "@(step_+([0-9]).|server_)+([0-9])");
  std::ranges::for_each(own, try_to_remove);
  if (!own.empty()) remove_files(folder_, {});
}

Weights Publisher::publish(const Group<Trainer>& trainers, long version, long lineage) {
  if (model_.is_hosted()) return publish_sharded(trainers, version, lineage);
  const std::filesystem::path folder = folder_of(version, lineage);
  if (options_.trainer_has_gpu) take_orders();
  Weights weights = trainers[0].call<&Trainer::publish>(version, lineage, orders_).get();
  orders_.clear();
  if (options_.carrier == Carrier::filesystem) {
    write_llama(weights.folder = folder, model_, std::exchange(weights.buckets, {}), weights.bf16);
    note_written(folder);
  }
  return weights;
}

Weights Publisher::publish_sharded(const Group<Trainer>& trainers, long version, long lineage) {
  const std::lock_guard lock(mutex_);
  // An evaluation may have published this version already.
  if (!newest_ || newest_->version != version || newest_->lineage != lineage) {
    newest_ = {.version = version, .lineage = lineage};
    trainers_ = trainers;
    if (options_.carrier == Carrier::nccl) take_orders();
    if (const auto servers = std::exchange(orders_, {}); !servers.empty()) {
      for (const auto& some : get(trainers.call_all<&Trainer::broadcast>(*newest_, servers)))
        newest_->delivered.insert(newest_->delivered.end(), some.begin(), some.end());
    }
  }
  Weights& weights = *newest_;
  if (options_.carrier != Carrier::nccl) write_newest();
  return weights;
}

void Publisher::write_newest() {
  if (!newest_ || !newest_->folder.empty()) return;
  // On demand, the trainers may be a step further. That is safe: samples then count as older than
  // they are.
  const std::filesystem::path folder = folder_of(newest_->version, newest_->lineage);
  try_to_remove(folder);
  if (options_.sends_adapters) {
    make_folders(folder);
    get(trainers_.call_all<&Trainer::write_adapter>(absolute(folder)));
  } else {
    export_model(trainers_, model_, folder, /*is_final=*/false);
  }
  newest_->folder = folder;
  note_written(folder);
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
