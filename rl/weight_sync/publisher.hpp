// `Publisher` is the driver's side of weight synchronization. It asks a trainer to publish each
// version of the weights by the transport that the run has chosen.
#pragma once

#include <rlrun/group.hpp>
#include <rlrun/rl/trainer.hpp>

#include <deque>
#include <mutex>

#include "rl/weight_sync/files_on_demand.hpp"

namespace rlrun::rl {

/// Has FSDP2 trainers write the policy to `folder`, in Hugging Face's format.
void export_model(const Group<Trainer>& trainers, const ModelInfo& model,
                  const std::filesystem::path& folder, bool is_final);

class Publisher {
 public:
  /// The settings that decide how weights are published, and how long their files are kept.
  struct Options {
    Carrier carrier = Carrier::store;
    bool trainer_has_gpu = false;
    std::int64_t max_staleness = 0;
    bool sends_adapters = false;
  };

  /// `assets` must outlive this object. Inference engines ask for weights on its channels. Files
  /// for the engines, such as weights, are written to `folder`, and the destructor deletes them.
  Publisher(const Options& options, const RunAssets& assets, std::filesystem::path folder);
  Publisher(const Publisher&) = delete;
  ~Publisher();

  Weights publish(const Group<Trainer>& trainers, long version, long lineage);

 private:
  Weights publish_sharded(const Group<Trainer>& trainers, long version, long lineage);
  /// Has FSDP2 trainers write `newest_` to files, unless they have. The caller holds `mutex_`.
  void write_newest();
  void take_orders();
  [[nodiscard]] std::filesystem::path folder_of(long version, long lineage) const;
  /// Records a folder of weights, and deletes those that no engine needs any more.
  void note_written(const std::filesystem::path& folder);

  Options options_;
  const ModelInfo& model_;
  Channel<detail::Order> requests_;
  std::filesystem::path folder_;
  /// The inference engines' pending requests for new weights. They are kept here, in the driver, so
  /// that they are not lost if a trainer dies.
  std::vector<detail::Order> orders_;
  std::deque<std::filesystem::path> written_;

  /// Guards what the thread of `on_demand_` uses: `written_`, and the next two members.
  std::mutex mutex_;
  /// The version that FSDP2 trainers have published last, and those trainers.
  std::optional<Weights> newest_;
  Group<Trainer> trainers_;
  std::optional<FilesOnDemand> on_demand_;
};

}  // namespace rlrun::rl
