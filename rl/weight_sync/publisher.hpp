// `Publisher` is the driver's side of weight synchronization. It asks a trainer to publish each
// version of the weights, and writes them to files if the transport is the file system.
#pragma once

#include <rlrun/group.hpp>
#include <rlrun/rl/trainer.hpp>

#include <deque>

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
  };

  /// `model` must outlive this object. Inference engines ask for new weights on the channel
  /// `requests`. Files for the engines, such as weights, are written to `folder`, and the
  /// destructor deletes them.
  Publisher(const Options& options, const ModelInfo& model, Channel<detail::Order> requests,
            std::filesystem::path folder);
  Publisher(const Publisher&) = delete;
  ~Publisher();

  Weights publish(const Group<Trainer>& trainers, long version, long lineage);

 private:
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
};

}  // namespace rlrun::rl
